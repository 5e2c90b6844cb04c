"""Finding a model's folder: by a shipped model's name, by path, or by Hugging Face id."""

import hashlib
import os
from pathlib import Path

from ctrlgen.errors import BundleError, quoted
from ctrlgen.files import hub
from ctrlgen.files.atomic import home_path
from ctrlgen.text.terminal import print_note

SHIPPED = Path(__file__).parents[1] / "bundles"
_FILES = ["config.json", "vocabulary.json", "README.md", "*.safetensors"]


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/config.json"))


def shipped_classifiers() -> list[tuple[str, str]]:
    """The (model, name) of each classifier in a shipped model."""
    files = weight_files(SHIPPED, "*/classifiers/*.safetensors")
    return [(file.parents[1].name, file.stem) for file in files]


def locate(model: str | Path) -> Path:
    """Only a string can name a shipped or a Hub model, and a local folder comes before the Hub."""
    folder = home_path(model)
    is_local = os.path.isfile(folder / "config.json")  # noqa: PTH113, as Path's raises on long names
    if model in shipped_models():
        if is_local and not folder.samefile(SHIPPED / model):
            print_note(
                f"Using the shipped model {model}. For the folder of that name, write ./{model}"
            )
        return SHIPPED / model
    if is_local:
        return folder
    hub_id = hub.parse_id(model) if isinstance(model, str) else None
    if hub_id and not os.path.lexists(folder):
        return _download(*hub_id)
    raise BundleError(
        f"no model {quoted(str(model), 200)}. Name a shipped one ({', '.join(shipped_models())}), "
        "a folder that holds a config.json, or a Hugging Face id."
    )


def lasting_name(model: str) -> str:
    """A name for the same model from any working directory."""
    is_folder = model not in shipped_models() and os.path.isdir(home_path(model))  # noqa: PTH112
    return str(home_path(model).resolve()) if is_folder else model


def weight_files(folder: Path, pattern: str = "**/*.safetensors") -> list[Path]:
    """Hidden files are left out: on some disks, macOS writes a ._NAME beside every file."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def weights_digest(model: str | Path) -> str:
    """Changes whenever a model's denoiser or any of its classifiers does."""
    files = weight_files(locate(model))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _download(name: str, revision: str | None) -> Path:
    advice = (
        "There is no folder of that name either. Check the name and your connection; "
        "a private model needs `hf auth login`."
    )
    # The config comes first, so that another library's model is refused before its weights come.
    config = hub.fetch_config(name, revision, advice)
    if b'"denoiser"' not in config.read_bytes():
        raise BundleError(f"{name} on Hugging Face is not a ctrlgen model. Check the id.")
    advice = "Some of its files are not in the cache, so check your connection."
    return hub.fetch(name, config.parent.name, _FILES, advice=advice)
