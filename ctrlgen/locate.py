"""Finding a model's folder: by a shipped model's name, by path, or by Hugging Face id."""

import hashlib
import re
from pathlib import Path

from ctrlgen.errors import BundleError, quoted

SHIPPED = Path(__file__).parent / "bundles"
_HUB_ID = re.compile(r"(\w[\w.-]*)/\w[\w.-]*", re.ASCII)
_FILES = ["vocabulary.json", "README.md", "*.safetensors"]


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/config.json"))


def locate(model: str | Path) -> Path:
    """Only a string can name a shipped or a Hub model, and a local folder comes before the Hub."""
    folder = SHIPPED / model if model in shipped_models() else Path(model).expanduser()
    if (folder / "config.json").is_file():
        return folder
    hub_id = _HUB_ID.fullmatch(model) if isinstance(model, str) else None
    if hub_id and not Path(hub_id[1]).exists():
        return _download(hub_id[0])
    raise BundleError(
        f"no model {quoted(str(model), 200)}. Name a shipped one ({', '.join(shipped_models())}), "
        "a folder that holds a config.json, or a Hugging Face id."
    )


def weights_digest(model: str | Path) -> str:
    """Changes whenever a model's denoiser or any of its classifiers does."""
    files = sorted(locate(model).rglob("*.safetensors"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _download(hub_id: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # The config first, so that another library's model is refused before its weights are.
        config = Path(hf_hub_download(hub_id, "config.json"))
        if b'"denoiser"' in config.read_bytes():
            return Path(snapshot_download(hub_id, allow_patterns=_FILES))
    except Exception as error:  # the hub's errors share no base class with its HTTP client's
        raise BundleError(
            f"no folder {hub_id}, and Hugging Face did not supply it ({type(error).__name__}). "
            "Check the name and your connection; a private model needs `hf auth login`."
        ) from error
    raise BundleError(f"{hub_id} on Hugging Face is not a ctrlgen model. Check the id.")
