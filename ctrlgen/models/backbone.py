"""The pretrained masked language model that the `adapted` recipe builds on."""

from pathlib import Path
from typing import Any

from pydantic import Field

from ctrlgen.errors import BundleError
from ctrlgen.files.config import Config
from ctrlgen.files.hub import HubError, cached, download, resolve
from ctrlgen.text.terminal import say

FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Backbone(Config):
    """A RoBERTa on Hugging Face at one commit; or, with no revision, in a folder."""

    name: str
    revision: str | None = Field(None, pattern="^[0-9a-f]{40}$")
    megabytes: int | None = None  # of the download

    def load(self) -> tuple[Any, Any]:
        """The model, frozen and without dropout, and its tokenizer. No pickle or code is run."""
        folder = self.fetch()
        from tokenizers import Tokenizer
        from transformers import RobertaForMaskedLM  # takes seconds, and few models need it
        from transformers.utils import logging

        had_bars = logging.is_progress_bar_enabled()
        logging.disable_progress_bar()  # for loading, which is quick; later downloads keep theirs
        try:
            model = RobertaForMaskedLM.from_pretrained(
                folder,
                use_safetensors=True,
                hidden_dropout_prob=0,
                attention_probs_dropout_prob=0,
                attn_implementation="eager",  # on a CPU, the fused kernel's gradient is far slower
            )
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # `tokenizers` raises nothing more exact
            raise BundleError(
                f"the backbone in {folder} is missing or damaged ({error}). Fetch it again."
            ) from error
        finally:
            if had_bars:
                logging.enable_progress_bar()
        return model.requires_grad_(False), tokenizer

    def fetch(self) -> Path:
        """Its folder. Once that is in the cache, the Hub is asked nothing."""
        if self.revision is None:
            return Path(self.name).absolute()  # so that it cannot pass for a Hub id
        if folder := cached(self.name, self.revision, FILES):
            return folder
        try:
            resolve(self.name, self.revision)
            size = f" ({self.megabytes} MB)" if self.megabytes else ""
            say(f"Downloading {self.name}{size} from Hugging Face, once.")
            return download(self.name, self.revision, FILES)
        except HubError as error:
            raise BundleError(
                f"{error}. This model needs it once, so check your connection. "
                "--model e2e needs no download, and nor does training with --recipe small."
            ) from error


ROBERTA = Backbone(
    name="FacebookAI/roberta-base",
    revision="e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    megabytes=500,
)
