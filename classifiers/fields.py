"""A classifier of sentence labels: any number of fields, each with one value or none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ctrlgen.bundle import CLASSIFIERS, Bundle
from ctrlgen.classifiers.base import ClassifierConfig, LatentClassifier
from ctrlgen.classifiers.lexicon import word_ratios
from ctrlgen.classifiers.wording import REWORDED, Wording
from ctrlgen.errors import InputError
from ctrlgen.files.weights import reading
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.text.tokens import tokenize
from ctrlgen.training.batches import Canvases

# Hints are scaled down, because they apply at every slot and a value is stated only once.
HINT_SHARE = 0.5


class FieldClassifier(LatentClassifier[Mapping[str, str]]):
    """Gives log-probabilities, (batch, classes), that are normalised within each field.

    A class is named "field:value", or "field:" for a sentence with no value in that field.
    Either may end in REWORDED.
    """

    lexicon: Tensor  # log p(word | class) / p(word), (classes, vocabulary)

    def __init__(self, config: ClassifierConfig, denoiser: Denoiser) -> None:
        super().__init__(config, denoiser, lexicon=(len(config.classes),))
        self.head = nn.Linear(config.trunk.hidden, len(config.classes))
        self.fields: dict[str, list[str]] = {}
        for field, _, value in (name.partition(":") for name in config.classes):
            listed = value and not value.endswith(REWORDED)
            self.fields.setdefault(field, []).extend([value] if listed else [])
        self.sizes = list(Counter(name.partition(":")[0] for name in config.classes).values())

    def forward(self, latents: Latents) -> Tensor:
        votes = self.head(self.features(latents)).float()
        # A soft maximum over slots: one mention is enough, and its slots get the gradient.
        logits = votes.masked_fill(~latents.mask[..., None], -torch.inf).logsumexp(1)
        return torch.cat([part.log_softmax(-1) for part in self._by_field(logits)], -1)

    def hints(self, classes: Sequence[int], slots: int) -> Tensor:
        """Naive Bayes evidence for the words that go with these classes, alike at every slot."""
        return HINT_SHARE * self.by_word("lexicon", list(classes)).sum(0).expand(slots, -1)

    def wording(self, bundle: Bundle, name: str) -> Wording:
        """The saved `Wording`. If the header has none, it is estimated from the lexicon."""
        if noted := bundle.classifiers[name].header.get("wording"):
            with reading(CLASSIFIERS.replace("*", name)):
                return Wording.model_validate(noted)
        shares = bundle.corpus.length_shares(bundle.max_length)
        length = float(shares @ np.arange(len(shares)) / shares.sum())
        uses = length * (self.lexicon + self.reader.log_unigram).exp()  # of each word, in one text

        def quotes(field: str, value: str) -> bool:
            """Whether the value is a name, and its texts usually hold all of its words."""
            own, words = uses[self.index[f"{field}:{value}"]], tokenize(value)
            usual = all(own[bundle.vocabulary.spellings(word)].sum() > 0.5 for word in words)
            return usual and value[0].isupper()

        quoted = [f for f, vs in self.fields.items() if sum(quotes(f, v) for v in vs) > len(vs) / 2]
        room = {"": 3.0} | dict.fromkeys(self.fields, 2.0)
        return Wording(quoted=quoted, unambiguous=[], room=room, spread=length / 4)

    def _by_field(self, logits: Tensor) -> Sequence[Tensor]:
        return logits.split(self.sizes, -1)

    @classmethod
    def classes_of(cls, labels: Sequence[Mapping[str, str]]) -> list[str]:
        pairs = {(field, v) for row in labels for field, value in row.items() for v in ("", value)}
        if bad := [field for field, _ in pairs if ":" in field]:
            raise InputError(f"the field name {bad[0]!r} holds a colon. Rename it.")
        return [f"{field}:{value}" for field, value in sorted(pairs)]

    @classmethod
    def notes_on(
        cls, sentences: Sequence[Sequence[str]], labels: Sequence[Mapping[str, str]]
    ) -> dict[str, Any]:
        return {"wording": Wording.count(sentences, labels).model_dump(by_alias=True)}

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
