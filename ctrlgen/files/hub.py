"""Files from Hugging Face. All of one model's come from one commit."""

from collections.abc import Sequence
from pathlib import Path

from ctrlgen.errors import BundleError

PATIENCE = 5.0  # seconds to wait for the Hub's first answer


class HubError(BundleError):
    """The Hub did not supply what was asked for. The message says why."""


def cached(repository: str, revision: str | None, names: Sequence[str]) -> Path | None:
    """The cache's folder for this revision, if it holds all of these files."""
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(repository, name, revision=revision) for name in names]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def resolve(repository: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit that `revision` names now, and its files. Without a connection, fails quickly."""
    from huggingface_hub import model_info

    try:
        info = model_info(repository, revision=revision, timeout=PATIENCE)
    except Exception as error:  # the Hub's errors share no base class with its HTTP client's
        raise _refusal(repository, error) from error
    return str(info.sha), [file.rfilename for file in info.siblings or ()]


def fetch(repository: str, revision: str | None, name: str) -> tuple[str, Path]:
    """The commit that `revision` names, and one file of it. Offline, as the cache last saw them."""
    from huggingface_hub import hf_hub_download

    try:
        path = Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:
        raise _refusal(repository, error) from error
    return path.parent.name, path  # the cache names a snapshot's folder by its commit


def download(repository: str, commit: str, names: Sequence[str]) -> Path:
    """The folder that holds these files of one commit, fetched under a progress bar."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, revision=commit, allow_patterns=list(names)))
    except Exception as error:
        raise _refusal(repository, error) from error


def _refusal(repository: str, error: Exception) -> HubError:
    cause = " ".join(str(error).split())[:200]
    return HubError(
        f"cannot download {repository} from Hugging Face ({type(error).__name__}: {cause})"
    )
