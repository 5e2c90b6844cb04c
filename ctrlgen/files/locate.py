"""Finding a model's folder: by a shipped model's name, by path, or by Hugging Face id."""

import hashlib
import os
import re
from pathlib import Path

from ctrlgen.errors import BundleError, quoted
from ctrlgen.files import hub
from ctrlgen.files.atomic import home_path
from ctrlgen.text.terminal import say

SHIPPED = Path(__file__).parents[1] / "bundles"
_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?", re.ASCII)
_FILES = ["vocabulary.json", "README.md", "*.safetensors"]


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/config.json"))


def shipped_classifiers() -> list[tuple[str, str]]:
    """Each one's model and name."""
    files = weight_files(SHIPPED, "*/classifiers/*.safetensors")
    return [(file.parents[1].name, file.stem) for file in files]


def locate(model: str | Path) -> Path:
    """Only a string can name a shipped or a Hub model, and a local folder comes before the Hub."""
    folder = home_path(model)
    is_local = os.path.isfile(folder / "config.json")  # noqa: PTH113, as Path's raises on long names
    if model in shipped_models():
        if is_local and not folder.samefile(SHIPPED / model):
            say(f"Using the shipped model {model}. For the folder of that name, write ./{model}")
        return SHIPPED / model
    if is_local:
        return folder
    hub_id = _HUB_ID.fullmatch(model) if isinstance(model, str) else None
    if hub_id and not os.path.lexists(folder):
        return _download(hub_id[1], hub_id[2])
    raise BundleError(
        f"no model {quoted(str(model), 200)}. Name a shipped one ({', '.join(shipped_models())}), "
        "a folder that holds a config.json, or a Hugging Face id."
    )


def lasting_name(model: str) -> str:
    """A name for the same model from any working directory."""
    is_folder = model not in shipped_models() and os.path.isdir(home_path(model))  # noqa: PTH112
    return str(home_path(model).resolve()) if is_folder else model


def weight_files(folder: Path, pattern: str = "**/*.safetensors") -> list[Path]:
    """Less hidden ones, such as the ._NAME that macOS leaves beside each file on a foreign disk."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def weights_digest(model: str | Path) -> str:
    """Changes whenever a model's denoiser or any of its classifiers does."""
    files = weight_files(locate(model))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _download(repository: str, revision: str | None) -> Path:
    try:
        # The config first, so that another library's model is refused before its weights are.
        commit, config = hub.fetch(repository, revision, "config.json")
        if b'"denoiser"' in config.read_bytes():
            return hub.download(repository, commit, _FILES)
    except hub.HubError as error:
        raise BundleError(
            f"there is no folder {quoted(repository, 200)}, and ctrlgen {error}. "
            "Check the name and your connection; a private model needs `hf auth login`."
        ) from error
    raise BundleError(f"{repository} on Hugging Face is not a ctrlgen model. Check the id.")
