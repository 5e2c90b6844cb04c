"""Results that are slow to compute, kept between runs in Hugging Face's cache of assets.

A file is named by a digest of all that it came from, and appears whole or not at all. So processes
can share the folder, and it can be deleted at any time.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from safetensors import SafetensorError

from ctrlgen.errors import BundleError
from ctrlgen.files.atomic import write_atomically

if TYPE_CHECKING:
    from torch import Tensor

KEPT = 3  # files of each kind: the latest that were written
Tensors = dict[str, "Tensor"]
Value = TypeVar("Value")


def derived(kind: str, sources: Iterable[bytes], compute: Callable[[], Tensors]) -> Tensors:
    """What `compute` gives. It must depend on nothing but `sources`."""
    from safetensors.torch import load_file, save  # only now, since it imports torch

    return _kept(_path(kind, sources, "safetensors"), compute, load_file, save)


def derived_text(kind: str, sources: Iterable[bytes], compute: Callable[[], str]) -> str:
    path = _path(kind, sources, "txt")
    return _kept(path, compute, lambda file: file.read_text("utf-8"), str.encode)


def _path(kind: str, sources: Iterable[bytes], suffix: str) -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    digest = hashlib.sha256(b"".join(hashlib.sha256(source).digest() for source in sources))
    return Path(HF_ASSETS_CACHE, "ctrlgen", kind, f"{digest.hexdigest()[:32]}.{suffix}")


def _kept(
    path: Path,
    compute: Callable[[], Value],
    read: Callable[[Path], Value],
    encode: Callable[[Value], bytes],
) -> Value:
    with suppress(OSError, SafetensorError, UnicodeError):
        return read(path)
    value = compute()
    with suppress(OSError, BundleError):  # a full or read-only disk only makes the next start slow
        write_atomically({path: encode(value)})
        for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-KEPT]:
            old.unlink()
    return value
