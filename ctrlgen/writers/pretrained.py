"""Loading a model of transformers by id or folder. No code of the model's is ever run."""

from pathlib import Path
from typing import Any

import torch

from ctrlgen.errors import quoted
from ctrlgen.files import hub
from ctrlgen.files.atomic import home_path
from ctrlgen.writers.writer import WriterError

NONE = "none"  # in place of a writer's name
WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENTAILMENT = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
# The commit that each default stands for, and the size of its download in megabytes.
PINNED = {
    WRITER: ("31b70e2e869a7173562077fd711b654946d38674", 3426),
    ENTAILMENT: ("b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7", 879),
}
# Repositories often hold the same weights in other formats too, which these leave out.
FILES = (
    "config.json",
    "generation_config.json",
    "model*.safetensors*",
    "tokenizer*",
    "*tokens*.json",
    "vocab.*",
    "merges.txt",
    "chat_template.*",
)
OFFLINE = "Pass --writer none to do without it, or --writer FOLDER to use a local writer."


def parse_model(name: str) -> tuple[str, str | None]:
    """The repository and the revision in a name that is not a folder's."""
    if not (parsed := hub.parse_id(name)):
        raise WriterError(
            f"{quoted(name)} is not a folder, a Hugging Face id (OWNER/NAME), a server "
            "(http://HOST/v1#MODEL) or none."
        )
    return parsed


def find_model(name: str) -> Path:
    """The model's folder. A model on Hugging Face is downloaded, unless it is in the cache."""
    if name and (folder := home_path(name)).is_dir():
        return folder
    repository, revision = parse_model(name)
    commit, megabytes = PINNED.get(repository, (None, None))
    return hub.fetch(repository, revision or commit, FILES, megabytes=megabytes, advice=OFFLINE)


def load_pretrained(name: str, auto_class: Any, dtype: torch.dtype | str) -> tuple[Any, Any]:
    """The tokenizer, and the frozen network on the CPU."""
    from transformers import AutoTokenizer

    folder = find_model(name)
    try:
        with hub.no_loading_bar():
            network, report = auto_class.from_pretrained(
                folder,
                dtype=dtype,
                trust_remote_code=False,
                use_safetensors=True,
                output_loading_info=True,
            )
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a damaged file raises whatever the library that reads it does
        reason = str(error).strip().partition("\n")[0][:300]
        raise WriterError(f"cannot load {name}: {reason}") from error
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise WriterError(f"{name} is another kind of model: it lacks some of the weights needed.")
    return tokenizer, network.requires_grad_(False).eval()
