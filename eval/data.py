"""Finding the public data: in the folder that CTRLGEN_DATA names, or else by download."""

import csv
import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from ctrlgen.errors import CtrlgenError
from ctrlgen.files.atomic import write_atomically


class MissingDataError(CtrlgenError):
    """A data file that is not here and cannot be downloaded."""


class Source(NamedTuple):
    url: str | None  # None for a file that was gathered from copies, or extracted from another
    sha256: str


with Path(__file__).with_name("sources.tsv").open(encoding="utf-8") as _file:
    SOURCES = {
        row["name"]: Source(None if row["url"] == "none" else row["url"], row["sha256"])
        for row in csv.DictReader(_file, delimiter="\t")
    }


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ctrlgen"


def data_file(name: str) -> Path:
    """The path of a file in sources.tsv, checked against its checksum."""
    source = SOURCES[name]
    given = os.environ.get("CTRLGEN_DATA")
    path = (Path(given).expanduser() if given else cache_folder() / "data") / name
    if path.is_file():
        _verify(path.read_bytes(), source, str(path))
    elif source.url is None:
        raise MissingDataError(
            f"{name} has no download address (see docs/training.md). Put it at {path}, "
            "or set CTRLGEN_DATA to a folder that holds it."
        )
    elif given:
        raise MissingDataError(f"CTRLGEN_DATA lacks {name}. Save {source.url} as {path}.")
    else:
        try:
            with urlopen(source.url, timeout=60) as response:
                content = response.read()
        except (OSError, HTTPException) as error:
            raise MissingDataError(
                f"cannot download {source.url} ({error}). Save it as {path}, "
                f"or set CTRLGEN_DATA to a folder that holds {name}."
            ) from error
        _verify(content, source, f"the download of {name}")
        write_atomically({path: content})
    return path


def _verify(content: bytes, source: Source, what: str) -> None:
    if hashlib.sha256(content).hexdigest() != source.sha256:
        origin = f" from {source.url}" if source.url else ""
        raise CtrlgenError(f"{what} has the wrong checksum. Fetch it again{origin}.")
