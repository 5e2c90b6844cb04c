"""A stand-in for benepar_en3: benepar's own network on a small encoder, trained on MASC.

Only the trained weights are kept. The encoder's word table comes from Hugging Face, and the two
are put together as a folder in benepar's format, which loads like any other of its models.
"""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.classifiers.constituency import Benepar, benepar_on_current_transformers, is_installed
from ctrlgen.errors import CtrlgenError
from ctrlgen.eval.data import cache_folder
from ctrlgen.eval.masc import Parsed
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import EXACT, Batch, Canvases
from ctrlgen.training.loop import train
from ctrlgen.training.task import IGNORED, Task, TrainConfig
from ctrlgen.weights import Weights

STAND_IN = Path(__file__).parent / "judges" / "masc-parser.safetensors"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SLOTS = 72  # sentences of more word pieces are not trained on
MIN_LABEL_COUNT = 10
_UNTRAINED = ("pretrained_model.embeddings.word_embeddings.", "pretrained_model.pooler.")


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
    network = _network(weights.header["encoder"], weights.header["labels"])
    network.load_state_dict(network.state_dict() | weights.tensors)
    network.pretrained_model.config.benepar = network.config
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "parser"
        network.pretrained_model.config.save_pretrained(draft)
        network.retokenizer.tokenizer.save_pretrained(draft)
        torch.save(network.state_dict(), draft / "benepar_model.bin")
        draft.rename(folder)


def _network(encoder: str, labels: Sequence[str]) -> Any:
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
        parameter.requires_grad_(not name.startswith(_UNTRAINED))
    return network


class SpanTask(Task[Any]):
    """Cross-entropy on each span's label: unlike benepar's margin loss, it needs no decoding."""

    def __init__(self, network: Any, trees: Sequence[Parsed], held_out: Sequence[Parsed]) -> None:
        from benepar.ptb_unescape import guess_space_after

        sets, examples = [], []
        for part in (trees, held_out):
            # The encoder drops unprintable words, which benepar cannot survive.
            part = [tree for tree in part if "".join(tree.tokens).isprintable()]
            inputs = [
                dict(network.retokenizer(t.tokens, guess_space_after(t.tokens))) for t in part
            ]
            # Batched by their count of word pieces, which is what they cost.
            pieces = [[""] * (len(encoded["input_ids"]) - 2) for encoded in inputs]
            sets.append(Canvases(pieces, Vocabulary([]), SLOTS))
            examples.append([(part[i], inputs[i]) for i in sets[-1].kept])
        super().__init__(network, sets[0], sets[1], EXACT)
        self.example = lambda training, row: examples[not training][row]

    def forward(self, batch: Batch) -> Tensor:
        examples = [self.example(self.training, row) for row in batch.rows.tolist()]
        trees, inputs = zip(*examples, strict=True)
        scores, _ = self.network(self.network.pad_encoded(inputs))
        cells = torch.full(scores.shape[:3], IGNORED).tril(-1)
        for row, (tokens, chart, _) in zip(cells, trees, strict=True):
            row[:, len(tokens) :] = IGNORED
            for (first, last), label in chart.labels.items():
                row[first - 1, last - 1] = self.network.label_vocab.get(label, IGNORED)
        cells = cells.to(scores.device).flatten()
        return F.cross_entropy(scores.flatten(0, 2), cells, reduction="sum") / batch.mask.sum()


def fit(
    trees: Sequence[Parsed],
    held_out: Sequence[Parsed],
    training: TrainConfig,
    encoder: str = ENCODER,
    **options: Any,
) -> Weights:
    """The trained part of a parser. `options` are those of the training loop."""
    counts = Counter(label for tree in trees for label in tree.chart.labels.values())
    labels = ["", *sorted(label for label, count in counts.items() if count >= MIN_LABEL_COUNT)]
    with torch.random.fork_rng():
        torch.manual_seed(training.seed)
        network = _network(encoder, labels)
    network.f_label[-1].bias.data.fill_(-7)  # nearly every span is no constituent
    train(SpanTask(network, trees, held_out), training, **options)
    whole = Weights.of(network, encoder=encoder, labels=labels)
    trained = {name: w for name, w in whole.tensors.items() if not name.startswith(_UNTRAINED)}
    return Weights(trained, whole.header)
