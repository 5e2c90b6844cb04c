"""From the value of `--writer` to a writer."""

from functools import lru_cache

import torch

from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.pretrained import WRITER
from ctrlgen.writers.server import ServerWriter
from ctrlgen.writers.writer import Writer


@lru_cache(maxsize=1)  # a local writer takes gigabytes
def load_writer(name: str | None, device: torch.device) -> Writer:
    """`name` is OWNER/NAME[@REVISION], a folder or URL#MODEL. None is the default writer."""
    if name and "://" in name:
        return ServerWriter(name)
    return LocalWriter.load(WRITER if name is None else name, device)
