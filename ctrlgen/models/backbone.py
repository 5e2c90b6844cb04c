"""The pretrained masked language model that the `adapted` recipe builds on."""

from pathlib import Path
from typing import Any

from pydantic import Field

from ctrlgen.errors import BundleError
from ctrlgen.files import hub
from ctrlgen.files.config import Config

FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Backbone(Config):
    """A RoBERTa model: a Hugging Face id at one commit or, with no revision, a local folder."""

    name: str
    revision: str | None = Field(None, pattern="^[0-9a-f]{40}$")
    megabytes: int | None = None  # the size of the download

    def load(self) -> tuple[Any, Any]:
        """The model, frozen and without dropout, and its tokenizer. No pickle or code is run."""
        folder = self.fetch()
        from tokenizers import Tokenizer
        from transformers import RobertaForMaskedLM  # slow to import, and not always needed

        try:
            with hub.no_loading_bar():
                model = RobertaForMaskedLM.from_pretrained(
                    folder,
                    use_safetensors=True,
                    hidden_dropout_prob=0,
                    attention_probs_dropout_prob=0,
                    attn_implementation="eager",  # the fused kernel's gradient is slow on a CPU
                )
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # `tokenizers` raises plain Exception
            remedy = "Copy it again"
            if self.revision:
                remedy = f"Run `hf cache rm model/{self.name}`, and it will be downloaded again"
            raise BundleError(
                f"the backbone in {folder} is missing or damaged ({error}). {remedy}."
            ) from error
        return model.requires_grad_(False), tokenizer

    def fetch(self) -> Path:
        """The backbone's folder, downloaded first if need be."""
        if self.revision is None:
            return Path(self.name).absolute()  # so that transformers cannot take it for a Hub id
        advice = (
            "This model needs it once, so check your connection. "
            "--model e2e needs no download, and nor does training with --recipe small."
        )
        return hub.fetch(self.name, self.revision, FILES, megabytes=self.megabytes, advice=advice)


ROBERTA = Backbone(
    name="FacebookAI/roberta-base",
    revision="e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    megabytes=500,
)
