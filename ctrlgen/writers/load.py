"""From the value of `--writer` to a writer."""

from functools import lru_cache
from pathlib import Path

import torch

from ctrlgen.files.atomic import home_path
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.pretrained import NONE, parse_model
from ctrlgen.writers.server import ServerWriter, parse_server
from ctrlgen.writers.writer import Writer


def checked_name(writer: str | Path) -> str:
    """`writer` as a name for `load_writer`, or NONE. Nothing is downloaded or contacted."""
    if isinstance(writer, Path):
        writer = str(writer.absolute())
    if writer.strip().lower() == NONE:
        return NONE
    if "://" in writer:
        parse_server(writer)
    elif not (writer and home_path(writer).is_dir()):
        parse_model(writer)
    return writer


@lru_cache(maxsize=1)  # a local writer takes gigabytes
def load_writer(name: str, device: torch.device) -> Writer:
    """`name` is OWNER/NAME[@REVISION], a folder or URL#MODEL."""
    return ServerWriter(name) if "://" in name else LocalWriter.load(name, device)
