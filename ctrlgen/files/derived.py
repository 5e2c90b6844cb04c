"""Tensors that are slow to compute, kept between runs in Hugging Face's cache of assets.

A file is named by a digest of all that it came from, and appears whole or not at all. So processes
can share the folder, and it can be deleted at any time.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from ctrlgen.errors import BundleError
from ctrlgen.files.atomic import write_atomically

KEPT = 3  # files of each kind: the latest that were written
Tensors = dict[str, Tensor]


def derived(kind: str, sources: Iterable[bytes], compute: Callable[[], Tensors]) -> Tensors:
    """What `compute` gives. It must depend on nothing but `sources`."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    digest = hashlib.sha256(b"".join(hashlib.sha256(source).digest() for source in sources))
    path = Path(HF_ASSETS_CACHE, "ctrlgen", kind, f"{digest.hexdigest()[:32]}.safetensors")
    with suppress(OSError, SafetensorError):
        return load_file(path)
    tensors = compute()
    with suppress(OSError, BundleError):  # a full or read-only disk only makes the next start slow
        write_atomically({path: save(tensors)})
        for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-KEPT]:
            old.unlink()
    return tensors
