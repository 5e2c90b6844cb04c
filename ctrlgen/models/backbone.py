"""The pretrained masked language model that the `adapted` recipe builds on."""

import json
from pathlib import Path

from pydantic import Field
from safetensors.torch import load_file
from tokenizers import Tokenizer

from ctrlgen.errors import BundleError
from ctrlgen.files import hub
from ctrlgen.files.config import Config
from ctrlgen.models.roberta import Roberta
from ctrlgen.models.spelling import Speller

FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Backbone(Config):
    """A RoBERTa model: a Hugging Face id at one commit or, with no revision, a local folder."""

    name: str
    revision: str | None = Field(None, pattern="^[0-9a-f]{40}$")
    megabytes: int | None = None  # the size of the download

    def load(self, rank: int, dim: int) -> tuple[Roberta, Speller]:
        """The model, with new adapters of this `rank`, and its word pieces. No pickle is read."""
        folder = self.fetch()
        try:
            config = json.loads((folder / "config.json").read_bytes())
            weights = {k: v.float() for k, v in load_file(folder / "model.safetensors").items()}
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            pieces = weights["roberta.embeddings.word_embeddings.weight"], weights["lm_head.bias"]
            return Roberta(config, weights, rank), Speller(tokenizer, *pieces, dim)
        except Exception as error:  # `tokenizers` raises plain Exception
            remedy = "Copy it again"
            if self.revision:
                remedy = f"Run `hf cache rm model/{self.name}`, and it will be downloaded again"
            raise BundleError(
                f"the backbone in {folder} is missing or damaged ({error}). {remedy}."
            ) from error

    def fetch(self) -> Path:
        """The backbone's folder, downloaded first if need be."""
        if self.revision is None:
            return Path(self.name).absolute()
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
