"""Models from Hugging Face, kept in its cache. All of one model's files come from one commit.

huggingface_hub stores each commit's list of files and sizes beside the files. That list tells,
without a connection, whether a download is complete.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ctrlgen.errors import BundleError
from ctrlgen.text.terminal import print_note

TIMEOUT = 60  # seconds to wait for the Hub's first answer, unless HF_HUB_ETAG_TIMEOUT is longer
_COMMIT = re.compile("[0-9a-f]{40}")
_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?", re.ASCII)


class HubError(BundleError):
    """The Hub did not supply what was asked for. The message says why."""


def parse_id(text: str) -> tuple[str, str | None] | None:
    """The name and revision in OWNER/NAME or OWNER/NAME@REVISION, if `text` has that form."""
    match = _HUB_ID.fullmatch(text)
    return (match[1], match[2]) if match else None


def fetch(
    name: str,
    revision: str | None,
    patterns: Sequence[str],
    *,
    megabytes: int | None = None,
    advice: str = "",
) -> Path:
    """The folder with those files of a model that match `patterns`, such as "*.safetensors".

    Missing and truncated files are downloaded, after a note that gives `megabytes`. If `revision`
    is a commit and the files are in the cache, the Hub is not contacted. `advice` ends the message
    of the `HubError` that any failure raises.
    """
    pinned = revision if revision and _COMMIT.fullmatch(revision) else None
    commit = pinned or fetch_config(name, revision, advice).parent.name
    with _explaining_failure(name, advice):
        from huggingface_hub import HfApi, constants, hf_hub_download, snapshot_download

        folder = Path(constants.HF_HUB_CACHE, f"models--{name}".replace("/", "--"))
        folder = folder / "snapshots" / commit
        if _files_to_fetch(name, folder, patterns) == []:
            return folder
        # This fails at once without a connection. The download would retry, and has no timeout.
        timeout = max(TIMEOUT, constants.HF_HUB_ETAG_TIMEOUT)
        HfApi().model_info(name, revision=commit, timeout=timeout)
        size = f" ({megabytes:,} MB)" if megabytes else ""
        print_note(f"Downloading {name}{size} from Hugging Face, once.")
        snapshot_download(name, revision=commit, allow_patterns=list(patterns))
        if (damaged := _files_to_fetch(name, folder, patterns)) is None:
            raise ConnectionError("the Hub did not list the model's files")
        for file in damaged:
            print_note(f"The cached {file} is damaged, so it is downloaded again.")
            hf_hub_download(name, file, revision=commit, force_download=True)
        return folder


def fetch_config(name: str, revision: str | None, advice: str = "") -> Path:
    """A model's config.json, in a folder named after the commit. Offline, the last one cached."""
    from huggingface_hub import hf_hub_download

    with _explaining_failure(name, advice):
        return Path(hf_hub_download(name, "config.json", revision=revision))


@contextmanager
def no_loading_bar() -> Iterator[None]:
    """Hide transformers' bar for loading weights, which is quick. Downloads keep their bars."""
    from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars
    from transformers.utils import logging

    if are_progress_bars_disabled() or not logging.is_progress_bar_enabled():
        yield
        return
    logging.disable_progress_bar()  # which turns off the Hub's too
    enable_progress_bars()
    try:
        yield
    finally:
        logging.enable_progress_bar()


def _files_to_fetch(name: str, folder: Path, patterns: Sequence[str]) -> list[str] | None:
    """The files that are missing from `folder` or have the wrong size. None if that is unknown."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError
    from huggingface_hub.utils import filter_repo_objects

    try:
        sizes = {file.path: file.size for file in get_cached_repo_tree(name, revision=folder.name)}
    except CachedRepoTreeNotFoundError:
        # transformers fills the same cache and stores no list. Without wildcards, none is needed.
        return [] if all(_is_whole(folder / pattern) for pattern in patterns) else None
    wanted = filter_repo_objects(sizes, allow_patterns=list(patterns))
    return [file for file in wanted if _size(folder / file) != sizes[file]]


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None


def _is_whole(path: Path) -> bool:
    """Whether a file is present and, if it holds weights, as long as its header says."""
    from safetensors import SafetensorError, safe_open

    if path.suffix != ".safetensors":
        return bool(_size(path))
    try:
        with safe_open(path, "pt"):
            return True
    except (OSError, SafetensorError):
        return False


@contextmanager
def _explaining_failure(name: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the Hub's errors share no base class with its HTTP client's
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
        message = f"cannot download {name} from Hugging Face ({cause}). {advice}"
        raise HubError(message.strip()) from error
