"""A classifier of span labels: a chart parser over latents, which `tree` and `span` share."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.classifiers.base import ClassifierConfig, LatentClassifier
from ctrlgen.classifiers.charts import Chart
from ctrlgen.errors import unknown
from ctrlgen.model.denoiser import Denoiser, Latents
from ctrlgen.training.batches import Canvases
from ctrlgen.training.task import IGNORED

# The first two classes: a span that is no constituent, and a slot that holds no word.
NO_PHRASE, NO_WORD = 0, 1
CELL_SIZE = 64


class ChartParser(LatentClassifier[Chart]):
    """Logits are (batch, first slot, last slot, classes). Only cells with first ≤ last count."""

    def __init__(self, config: ClassifierConfig, denoiser: Denoiser) -> None:
        super().__init__(config, denoiser)
        self.edges = nn.Linear(config.trunk.hidden, 2 * CELL_SIZE)
        self.sizes = nn.Parameter(torch.zeros(denoiser.config.slots, CELL_SIZE))
        self.head = nn.Linear(CELL_SIZE, len(config.classes))

    def forward(self, latents: Latents) -> Tensor:
        first, last = self.edges(self.features(latents)).chunk(2, -1)
        slot = torch.arange(first.shape[1], device=first.device)
        size = F.embedding((slot - slot[:, None]).clamp(min=0), self.sizes).to(first.dtype)
        return self.head(F.relu(first[:, :, None] + last[:, None] + size))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.config.classes[NO_WORD + 1 :]

    def require(self, labels: Iterable[str]) -> None:
        """Refuse labels that the training text never had."""
        for label in labels:
            if label not in self.labels:
                raise unknown("label (for this model)", label, self.labels)

    def cells(self, chart: Chart, slots: int) -> Tensor:
        """The class of each cell, (slots, slots). IGNORED marks labels that it never saw."""
        cells = torch.full((slots, slots), IGNORED, dtype=torch.int16).tril(-1)
        outside = [0, *range(chart.length + 1, slots)]
        cells[outside, outside] = NO_WORD
        for span, label in chart.labels.items():
            cells[span] = self.index.get(label, IGNORED)
        return cells

    @classmethod
    def classes_of(cls, labels: Sequence[Chart]) -> list[str]:
        return ["<no phrase>", "<none>", *sorted({n for c in labels for n in c.labels.values()})]

    def encode(self, labels: Sequence[Chart], canvases: Canvases) -> Tensor:
        canvases.check_lengths([chart.length for chart in labels])
        return torch.stack([self.cells(chart, canvases.slots) for chart in labels])

    def loss(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        slots = mask.shape[1]
        cells = targets[:, :slots, :slots].long().masked_fill(~mask[:, None], IGNORED)
        return F.cross_entropy(logits.flatten(0, 2), cells.flatten(), reduction="sum") / mask.sum()
