"""A stand-in for benepar_en3: benepar's own network on a small encoder, trained on MASC.

Only the trained weights are kept. The encoder's word table comes from Hugging Face, and the two
are put together as a folder in benepar's format, which loads like any other of its models.
"""

import hashlib
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch

from ctrlgen.classifiers.constituency import Benepar, benepar_on_current_transformers, is_installed
from ctrlgen.errors import CtrlgenError
from ctrlgen.eval.data import cache_folder
from ctrlgen.files.weights import Weights

STAND_IN = Path(__file__).parent / "judges" / "masc-parser.safetensors"
UNTRAINED = ("pretrained_model.embeddings.word_embeddings.", "pretrained_model.pooler.")


@cache
def best_parser() -> Benepar:
    """benepar_en3 where it is installed, and otherwise the stand-in."""
    return Benepar() if is_installed() else load_stand_in()


def load_stand_in(path: Path = STAND_IN) -> Benepar:
    if not path.exists():
        raise CtrlgenError(
            "parsing text needs benepar_en3, or the stand-in that `make parser` trains in a clone "
            "of the repository. Run: python -c \"import benepar; benepar.download('benepar_en3')\""
        )
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
    folder = cache_folder() / "parsers" / digest
    if not folder.exists():
        _assemble(Weights.read(path), folder)
    return Benepar(folder, f"the MASC stand-in {digest}")


def _assemble(weights: Weights, folder: Path) -> None:
    network = blank_network(weights.header["encoder"], weights.header["labels"])
    network.load_state_dict(network.state_dict() | weights.tensors)
    network.pretrained_model.config.benepar = network.config
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "parser"
        network.pretrained_model.config.save_pretrained(draft)
        network.retokenizer.tokenizer.save_pretrained(draft)
        torch.save(network.state_dict(), draft / "benepar_model.bin")
        draft.rename(folder)


def blank_network(encoder: str, labels: Sequence[str]) -> Any:
    with benepar_on_current_transformers():
        from benepar.nkutil import HParams
        from benepar.parse_chart import ChartParser

        shape = HParams(
            use_pretrained=True,
            pretrained_model=encoder,
            use_chars_lstm=False,
            use_encoder=False,
            predict_tags=False,
            force_root_constituent=True,
            d_model=256,
            d_label_hidden=128,
        )
        try:
            network = ChartParser({}, {label: i for i, label in enumerate(labels)}, {}, shape)
        except OSError as error:
            raise CtrlgenError(f"cannot fetch {encoder} from Hugging Face: {error}") from error
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(not name.startswith(UNTRAINED))
    return network
