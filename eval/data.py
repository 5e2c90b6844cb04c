"""Finding the public data: in the folder that CTRLGEN_DATA names, or else by download."""

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from ctrlgen.errors import CtrlgenError
from ctrlgen.files import write_atomically

_E2E = (
    "https://raw.githubusercontent.com/tuetschek/e2e-dataset/"
    "ab0d967dd5729ce455ef14ba9ffafc456a335264/"
)
_PAPER = (
    "https://raw.githubusercontent.com/XiangLi1999/Diffusion-LM/"
    "759889d58ef38e2eed41a8c34db8032e072826f4/datasets/"
)


class Source(NamedTuple):
    url: str | None  # None for a file that was gathered from several copies
    sha256: str


SOURCES = {
    "e2e/trainset.csv": Source(
        _E2E + "trainset.csv", "f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6"
    ),
    "e2e/devset.csv": Source(
        _E2E + "devset.csv", "fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9"
    ),
    "targets/target_attribute.json": Source(
        _PAPER + "control_target/target_attribute.json",
        "04fc47af7a647053abfd3a7a1f2ad2c1362771fc374beb2db3e74980484921b8",
    ),
    "targets/target_pos.json": Source(
        _PAPER + "control_target/target_pos.json",
        "9d49508d76cf770e421509bf6d6a063afc71423c0f6359a315175e6d7db96804",
    ),
    "targets/target_spans.json": Source(
        _PAPER + "control_target/target_spans.json",
        "aa1605b26325ba039aae38a00a89751a39e54769ea0a39508bafe7148a0b762e",
    ),
    "targets/target_compose_pos_attr.json": Source(
        _PAPER + "control_target/target_compose_pos_attr.json",
        "d132653559381bd047812b4a442e58cb0f7d8dc619b11306a09e7d8be0913d3e",
    ),
    "anlg/dev_cleanup.json": Source(
        _PAPER + "ROCstory/anlg/anlg/dev_cleanup.json",
        "cec90f334a9af9f1762e7398b305178d58ab8185e44781bc13255b3a0f2a3dcc",
    ),
    "anlg/test_cleanup_no_label.json": Source(
        _PAPER + "ROCstory/anlg/anlg/test_cleanup_no_label.json",
        "2e7dbd33b8c440ba50b621b81ad1ce476183758c03013a491f48c4614f41b089",
    ),
    "anlg/test_cleanup_ref.json": Source(
        _PAPER + "ROCstory/anlg/anlg/test_cleanup_ref.json",
        "5aa9624b618b0a806269f314f00726014a16ca99f6d42474c0c011cae571c457",
    ),
    "stories/train.tsv": Source(
        None, "486a0cfb699efccd1f64fb1bdfc2b32362569d81dc45f332a766ea1d2bec46ce"
    ),
    "english/train.tsv.gz": Source(
        None, "84f125be242a01efcd027018dd5d8655d97513723ddcdf311e9013fc87ba3203"
    ),
    "english/passages.tsv.gz": Source(
        None, "fe60f19c91831da1fca6d615bb4a9c72b5868947c9b13b4f01e0cf77a854e2b7"
    ),
    "english/dev.tsv": Source(
        None, "363264bb5cc8f4f6fad694e3e7ecd65b8e3ff330a19c51bc593a17b712645f54"
    ),
    "masc/trees.tar.gz": Source(
        None, "45cddefb19707d16e5f8d295ec8707d93538286b262a222d036e6f9af780ad1a"
    ),
}


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ctrlgen"


def data_file(name: str) -> Path:
    """The path of a file in SOURCES, checked against its checksum."""
    source = SOURCES[name]
    given = os.environ.get("CTRLGEN_DATA")
    path = (Path(given).expanduser() if given else cache_folder() / "data") / name
    if path.is_file():
        _verify(path.read_bytes(), source, str(path))
    elif source.url is None:
        raise CtrlgenError(
            f"{name} has no download address (see docs/training.md). Put it at {path}, "
            "or set CTRLGEN_DATA to a folder that holds it."
        )
    elif given:
        raise CtrlgenError(f"CTRLGEN_DATA lacks {name}. Save {source.url} as {path}.")
    else:
        try:
            with urlopen(source.url, timeout=60) as response:
                content = response.read()
        except (OSError, HTTPException) as error:
            raise CtrlgenError(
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
