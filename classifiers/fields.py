"""A classifier of sentence labels: any number of fields, each with one value or none."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from ctrlgen.classifiers.base import ClassifierConfig, LatentClassifier
from ctrlgen.classifiers.lexicon import word_ratios
from ctrlgen.errors import InputError
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.training.batches import Canvases

# Less than all of it: a value is said once, and the hint is there at every slot.
HINT_SHARE = 0.5


class FieldClassifier(LatentClassifier[Mapping[str, str]]):
    """Gives log-probabilities, (batch, classes), that are normalised within each field.

    A class is named "field:value", or "field:" for a sentence with no value in that field.
    """

    lexicon: Tensor  # log p(word | class) / p(word), (classes, vocabulary)

    def __init__(self, config: ClassifierConfig, denoiser: Denoiser) -> None:
        super().__init__(config, denoiser, lexicon=(len(config.classes),))
        self.head = nn.Linear(config.trunk.hidden, len(config.classes))
        self.fields: dict[str, list[str]] = {}
        for field, _, value in (name.partition(":") for name in config.classes):
            self.fields.setdefault(field, []).extend([value] if value else [])

    def forward(self, latents: Latents) -> Tensor:
        votes = self.head(self.features(latents)).float()
        # A soft maximum over slots: one mention is enough, and its slots get the gradient.
        logits = votes.masked_fill(~latents.mask[..., None], -torch.inf).logsumexp(1)
        return torch.cat([part.log_softmax(-1) for part in self._by_field(logits)], -1)

    def hints(self, classes: Sequence[int], slots: int) -> Tensor:
        """The words that go with these classes, at any slot, as naive Bayes would have it."""
        return HINT_SHARE * self.by_word("lexicon", list(classes)).sum(0).expand(slots, -1)

    def _by_field(self, logits: Tensor) -> Sequence[Tensor]:
        return logits.split([1 + len(values) for values in self.fields.values()], -1)

    @classmethod
    def classes_of(cls, labels: Sequence[Mapping[str, str]]) -> list[str]:
        pairs = {(field, v) for row in labels for field, value in row.items() for v in ("", value)}
        if bad := [field for field, _ in pairs if ":" in field]:
            raise InputError(f"the field name {bad[0]!r} holds a colon. Rename it.")
        return [f"{field}:{value}" for field, value in sorted(pairs)]

    def encode(self, labels: Sequence[Mapping[str, str]], canvases: Canvases) -> Tensor:
        def class_of(field: str, value: str) -> int:
            return self.index.get(f"{field}:{value}", self.index[f"{field}:"])

        return torch.tensor([[class_of(f, row.get(f, "")) for f in self.fields] for row in labels])

    def count_lexicons(self, canvases: Canvases, targets: Tensor) -> None:
        self.lexicon.copy_(word_ratios(targets, canvases.ids, self.lexicon.shape))

    def loss(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        return -logits.gather(1, targets).mean()

    def hits(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        best = torch.stack([part.amax(-1) for part in self._by_field(logits)], 1)
        return (logits.gather(1, targets) == best).flatten()
