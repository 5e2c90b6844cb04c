"""A classifier of token labels, such as parts of speech."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ctrlgen.classifiers.base import ClassifierConfig, LatentClassifier
from ctrlgen.classifiers.lexicon import count_lexicon
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.training.batches import Canvases
from ctrlgen.training.task import IGNORED, slot_loss

NO_WORD = "<none>"  # the class of START, END and padding


class Tagger(LatentClassifier[Sequence[str]]):
    """Logits are (batch, slots, classes)."""

    lexicon: Tensor  # log p(class | word), (classes, vocabulary), whatever the context

    def __init__(self, config: ClassifierConfig, denoiser: Denoiser) -> None:
        super().__init__(config, denoiser, lexicon=(len(config.classes),))
        self.head = nn.Linear(config.trunk.hidden, len(config.classes))

    def forward(self, latents: Latents) -> Tensor:
        return self.head(self.features(latents))

    def tags_of(self, logits: Tensor) -> list[str]:
        """The likeliest tag of each word on one unpadded canvas."""
        return [self.config.classes[1 + i] for i in logits[1:-1, 1:].argmax(-1).tolist()]

    @classmethod
    def classes_of(cls, labels: Sequence[Sequence[str]]) -> list[str]:
        return [NO_WORD, *sorted({tag for tags in labels for tag in tags})]

    def encode(self, labels: Sequence[Sequence[str]], canvases: Canvases) -> Tensor:
        canvases.check_lengths([len(tags) for tags in labels])
        rows = []
        for tags in labels:
            ids = [self.index.get(tag, IGNORED) for tag in tags]
            rows.append([0, *ids] + [0] * (canvases.slots - 1 - len(tags)))
        return torch.tensor(rows)

    def loss(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        return slot_loss(logits, targets[:, : mask.shape[1]], mask)

    def hits(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        tags = targets[:, : mask.shape[1]]
        return (logits.argmax(-1) == tags)[tags > self.index[NO_WORD]]

    def count_lexicons(self, canvases: Canvases, targets: Tensor) -> None:
        self.lexicon.copy_(count_lexicon(targets, canvases.ids, self.lexicon.shape))
