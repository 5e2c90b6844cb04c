"""A classifier of span labels: a chart parser over latents, which `tree` and `span` share.

    p(cell i..j) = p(it is a phrase) · p(its label | it is one)

The first factor is one dot product per cell. The second is computed only for cells that a target
labels, so a whole chart costs little more than the trunk.
"""

import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.classifiers.base import ClassifierConfig, LatentClassifier
from ctrlgen.classifiers.charts import CHAIN, PHRASES, Chart, Span, cross
from ctrlgen.classifiers.lexicon import SMOOTHING, count_lexicon, count_pairs
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.training.batches import Canvases
from ctrlgen.training.task import IGNORED

# The first two classes: a span that is no constituent, and a slot that holds no word.
NO_PHRASE, NO_WORD = 0, 1
EDGE_SIZE = 48
KINDS = 2 + len(PHRASES)
PLACES = 4  # a word's place in its phrase: inside, first, last, or the only word


class ChartParser(LatentClassifier[Chart]):
    """`forward` gives each slot's features as a phrase's edge, (batch, slots, 4, EDGE_SIZE)."""

    kinds: Tensor  # for each class, its innermost label's place in PHRASES, after the first two
    role_lexicon: Tensor  # log p(role | word), for the roles of `roles_of`
    edge_lexicon: Tensor  # log p(opens, closes a phrase of a kind | word), (2, kinds, vocabulary)

    def __init__(self, config: ClassifierConfig, denoiser: Denoiser) -> None:
        super().__init__(config, denoiser, role_lexicon=(KINDS * PLACES,), edge_lexicon=(2, KINDS))
        self.edges = nn.Linear(config.trunk.hidden, 4 * EDGE_SIZE)
        self.size_bias = nn.Parameter(torch.full((denoiser.config.slots,), -2.0))
        self.sizes = nn.Parameter(torch.zeros(denoiser.config.slots, EDGE_SIZE))
        self.head = nn.Linear(EDGE_SIZE, len(config.classes))
        kinds = [2 + PHRASES.index(label.split(CHAIN)[-1]) for label in self.labels]
        self.register_buffer("kinds", torch.tensor([NO_PHRASE, NO_WORD, *kinds]), persistent=False)

    def forward(self, latents: Latents) -> Tensor:
        return self.edges(self.features(latents)).unflatten(-1, (4, EDGE_SIZE))

    def phrase_logits(self, edges: Tensor) -> Tensor:
        """The log-odds that each span is a phrase, (batch, first slot, last slot)."""
        slot = torch.arange(edges.shape[1], device=edges.device)
        agreement = edges[:, :, 0] @ edges[:, :, 1].mT / EDGE_SIZE**0.5
        return agreement + self.size_bias[(slot - slot[:, None]).abs()]

    def label_log_probs(self, edges: Tensor, row: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """log p(label | it is a phrase) for the listed cells, (cells, classes)."""
        cell = edges[row, first, 2] + edges[row, last, 3] + self.sizes[last - first]
        return self.head(F.relu(cell)).float().log_softmax(-1)

    def log_probs(self, edges: Tensor, cells: Tensor, mask: Tensor) -> Tensor:
        """log p(each cell's class in `cells`), (batch, slots, slots), and zero where IGNORED."""
        cells = _on_canvas(cells, mask)
        odds = self.phrase_logits(edges).float()
        terms = F.logsigmoid(torch.where(cells > NO_PHRASE, odds, -odds)) * (cells != IGNORED)
        at = (cells > NO_PHRASE).nonzero(as_tuple=True)
        labels = self.label_log_probs(edges, *at).gather(1, cells[at][:, None]).squeeze(1)
        return terms.index_put(at, labels, accumulate=True)

    def log_prob_of(self, edges: Tensor, span: Span, label: str) -> Tensor:
        """log p(one span has this label), (batch,)."""
        row = torch.arange(len(edges), device=edges.device)
        first, last = (torch.full_like(row, end) for end in span)
        labels = self.label_log_probs(edges, row, first, last)
        return F.logsigmoid(self.phrase_logits(edges)[:, *span]) + labels[:, self.index[label]]

    def chart_of(self, edges: Tensor) -> Chart:
        """The likely phrases of one unpadded canvas. Of two that cross, the likelier is kept."""
        odds, length = self.phrase_logits(edges)[0, 1:-1, 1:-1], edges.shape[1] - 2
        likely = [(i + 1, j + 1) for i, j in (odds > 0).triu().nonzero().tolist()]
        labels: dict[Span, str] = {}
        for span in sorted(likely, key=lambda span: -float(odds[span[0] - 1, span[1] - 1])):
            if not any(cross(span, other) for other in labels):
                at = torch.tensor([[0], *zip(span, strict=True)], device=edges.device)
                labels[span] = self.labels[self.label_log_probs(edges, *at)[0, 2:].argmax()]
        return Chart(length, labels)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.config.classes[NO_WORD + 1 :]

    def nearest(self, label: str) -> str:
        """The most similar known chain of labels, or `label` itself if none is related to it."""
        if label in self.labels:
            return label
        wanted = label.split(CHAIN)

        def similarity(known: str) -> tuple[bool, int]:
            chain = known.split(CHAIN)
            return chain[-1] == wanted[-1], -len(set(chain) ^ set(wanted))

        related = (known for known in self.labels if set(known.split(CHAIN)) & set(wanted))
        nearest = max(related, key=similarity, default=label)
        instead = "is left free" if nearest == label else f"is taken as {nearest}"
        warnings.warn(f"this model never saw a phrase {label}, so it {instead}", stacklevel=2)
        return nearest

    def cells(self, chart: Chart, slots: int) -> Tensor:
        """The class of each cell, (slots, slots). IGNORED marks labels that it never saw."""
        cells = torch.full((slots, slots), IGNORED, dtype=torch.int16).tril(-1)
        outside = [0, *range(chart.length + 1, slots)]
        cells[outside, outside] = NO_WORD
        for span, label in chart.labels.items():
            cells[span] = self.index.get(label, IGNORED)
        return cells

    def roles_of(self, cells: Tensor) -> Tensor:
        """Each slot's role, (batch, slots): its smallest phrase's kind, and its place in it."""
        batch, slots, _ = cells.shape
        slot = torch.arange(slots, device=cells.device)
        roles = torch.zeros(batch, slots, dtype=torch.long, device=cells.device)
        for size in reversed(range(slots)):  # smaller phrases overwrite larger ones
            row, first = (cells.diagonal(size, 1, 2) > NO_PHRASE).nonzero(as_tuple=True)
            kind = self.kinds.to(cells.device)[cells[row, first, first + size].long()]
            place = (slot[: size + 1] == 0) + 2 * (slot[: size + 1] == size)
            roles[row[:, None], first[:, None] + slot[: size + 1]] = kind[:, None] * PLACES + place
        return roles

    def edge_lexicons(self, label: str) -> Tensor:
        """log p(a word opens such a phrase), and closes one, (2, vocabulary)."""
        return self.by_word("edge_lexicon", (slice(None), self.kinds[self.index[label]]))

    def count_lexicons(self, canvases: Canvases, targets: Tensor) -> None:
        kinds, ids = self.kinds.cpu(), canvases.ids
        roles = torch.cat([self.roles_of(part) for part in targets.split(4096)])
        self.role_lexicon.copy_(count_lexicon(roles, ids, self.role_lexicon.shape))
        row, first, last = (targets > NO_WORD).nonzero(as_tuple=True)
        kind = kinds[targets[row, first, last].long()]
        seen = ids.flatten().bincount(minlength=len(self.table))
        for lexicon, end in zip(self.edge_lexicon, (first, last), strict=True):
            pairs = count_pairs(kind, ids[row, end], lexicon.shape)
            lexicon.copy_(((pairs + SMOOTHING) / (seen + 1)).clamp(max=1).log())

    @classmethod
    def classes_of(cls, labels: Sequence[Chart]) -> list[str]:
        return ["<no phrase>", "<none>", *sorted({n for c in labels for n in c.labels.values()})]

    def encode(self, labels: Sequence[Chart], canvases: Canvases) -> Tensor:
        canvases.check_lengths([chart.length for chart in labels])
        return torch.stack([self.cells(chart, canvases.slots) for chart in labels])

    def loss(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        return -self.log_probs(logits, targets, mask).sum() / mask.sum()

    def hits(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """Counted over the cells that are phrases or are predicted to be."""
        cells, taken = _on_canvas(targets, mask), self.phrase_logits(logits) > 0
        at = ((cells > NO_WORD) | ((cells == NO_PHRASE) & taken)).nonzero(as_tuple=True)
        return taken[at] & (self.label_log_probs(logits, *at).argmax(-1) == cells[at])


def _on_canvas(cells: Tensor, mask: Tensor) -> Tensor:
    """Cells cut to the batch's width, one chart per row, and IGNORED beyond a row's canvas."""
    slots = mask.shape[1]
    return cells[..., :slots, :slots].long().masked_fill(~mask[:, None], IGNORED)
