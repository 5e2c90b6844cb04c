"""Starting an `adapted` denoiser from a trained one, in the same latent space."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.bundle import Bundle
from ctrlgen.errors import InputError
from ctrlgen.files.weights import Weights
from ctrlgen.models.adapted import AdaptedConfig, AdaptedDenoiser
from ctrlgen.text.vocabulary import Vocabulary

# In word frequencies the base counts as a corpus of this many tokens, and never for less than this
# share: a small corpus would otherwise make a common word of each one that it happens to use.
BASE_TOKENS, BASE_SHARE = 20_000, 0.2


@dataclass(frozen=True)
class Base:
    """What tuning takes from a bundle. The backbone is left out, so that only one is in memory."""

    name: str
    config: AdaptedConfig
    vocabulary: Vocabulary
    state: dict[str, Tensor]
    classifiers: dict[str, Weights]

    @classmethod
    def load(cls, model: str | Path) -> Self:
        bundle = Bundle.load(model)
        denoiser = bundle.denoiser
        if not isinstance(denoiser, AdaptedDenoiser):
            raise InputError(
                f"{model} is of the {denoiser.config.recipe} recipe, and only an adapted model "
                "such as english can be tuned. To train from nothing, pass --recipe small."
            )
        state = denoiser.state_dict()
        return cls(str(model), denoiser.config, bundle.vocabulary, state, bundle.classifiers)

    def config_for(self, slots: int) -> AdaptedConfig:
        """The base's config, with a canvas at least this wide."""
        return self.config.model_copy(update={"slots": max(slots, self.config.slots)})

    def vocabulary_for(self, sentences: Iterable[Sequence[str]], min_count: int) -> Vocabulary:
        """Its own words keep their places, since their learnt biases go by place."""
        others = ([token for token in s if token not in self.vocabulary] for s in sentences)
        return Vocabulary([*self.vocabulary.words, *Vocabulary.build(others, min_count).words])

    def digest(self) -> str:
        return hashlib.sha256(" ".join(self.vocabulary.words).encode()).hexdigest()[:16]

    @torch.no_grad()
    def start(self, denoiser: AdaptedDenoiser, counts: Tensor) -> None:
        """Give `denoiser` these weights. `counts` are the corpus's, for each of its words."""
        known, tokens = len(self.vocabulary), float(counts.sum())
        share = max(BASE_SHARE, BASE_TOKENS / (BASE_TOKENS + tokens))
        usual = F.pad(self.state["lexicon.log_counts"].softmax(0), (0, len(counts) - known))
        # A new word counts at least once, even if it occurs only in rows too long to train on.
        counts = torch.cat([counts[:known], counts[known:].clamp(min=1)])
        mixed = share * usual + (1 - share) * counts / tokens
        denoiser.load_state_dict(self.state | {"lexicon.log_counts": mixed.log()})
        denoiser.lexicon.own_bias[known:] = 0  # these biases belonged to no word of the base
