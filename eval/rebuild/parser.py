"""Training the stand-in parser."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.classifiers.constituency import input_sentence
from ctrlgen.eval.corpora.masc import Parsed
from ctrlgen.eval.standin import UNTRAINED, blank_network
from ctrlgen.files.weights import Weights
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import EXACT, Batch, Canvases
from ctrlgen.training.loop import train
from ctrlgen.training.task import IGNORED, Task, TrainConfig

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SLOTS = 72  # sentences of more word pieces are not trained on
MIN_LABEL_COUNT = 10


class SpanTask(Task[Any]):
    """Cross-entropy on each span's label: unlike benepar's margin loss, it needs no decoding."""

    def __init__(self, network: Any, trees: Sequence[Parsed], held_out: Sequence[Parsed]) -> None:
        sets, examples = [], []
        for part in (trees, held_out):
            sentences = (input_sentence(tree.tokens) for tree in part)
            inputs = [dict(network.retokenizer(s.words, s.space_after)) for s in sentences]
            # Batched by their count of word pieces, which is what they cost.
            pieces = [[""] * (len(encoded["input_ids"]) - 2) for encoded in inputs]
            sets.append(Canvases(pieces, Vocabulary([]), SLOTS))
            examples.append([(part[i], inputs[i]) for i in sets[-1].kept.tolist()])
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
        network = blank_network(encoder, labels)
    network.f_label[-1].bias.data.fill_(-7)  # nearly every span is no constituent
    train(SpanTask(network, trees, held_out), training, **options)
    whole = Weights.of(network, encoder=encoder, labels=labels)
    trained = {name: w for name, w in whole.tensors.items() if not name.startswith(UNTRAINED)}
    return Weights(trained, whole.header)
