"""Slow results, stored on disk under a digest of everything that they depend on."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from joblib import Memory

import ctrlgen
from ctrlgen import classifiers, controls

Value = TypeVar("Value")
Code = tuple[Path, ...]  # the folders of the source that a result depends on
EVAL = Path(__file__).parents[1]
SOURCE = (*(Path(package.__path__[0]) for package in (ctrlgen, classifiers, controls)), EVAL)
# A method's own key covers its bundle. Pages only choose tasks and methods.
UNKEYED = frozenset({"bundles", "pages", "results", "__pycache__"})


def remember(runs: Path, key: object, compute: Callable[[], Value], code: Code = SOURCE) -> Value:
    stored = Memory(runs / "cache", verbose=0).cache(_computed, ignore=["compute"])
    return stored(digest(key, code), compute)


def _computed(key: str, compute: Callable[[], Value]) -> Value:
    return compute()


def digest(key: object, code: Code = SOURCE) -> str:
    """Of the key's repr, and of the source code."""
    return hashlib.sha256(repr((key, source_digest(code))).encode()).hexdigest()[:24]


@cache
def source_digest(code: Code = SOURCE) -> str:
    """Of every file in those folders: Python, word lists, instructions and judges."""
    paths = ((folder, path) for folder in code for path in folder.rglob("*") if path.is_file())
    return _of(path for top, path in paths if UNKEYED.isdisjoint(path.relative_to(top).parts))


def folder_digest(folder: Path) -> str:
    """Of a model's weights, config and vocabulary."""
    return _of(path for path in folder.rglob("*") if path.suffix in (".safetensors", ".json"))


def _of(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()
