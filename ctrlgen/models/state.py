"""What a control sees of the text that is being written."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn

from ctrlgen.devices import sampling_precision
from ctrlgen.models.denoiser import Denoiser, Latents, Prediction
from ctrlgen.models.reader import word_evidence

OPEN = -1  # in a tensor of word ids: a slot whose word is not decided


@dataclass
class Evaluations:
    """Network calls, one after another."""

    denoiser: int = 0
    classifier: int = 0


class State:
    """A batch of canvases: slot 0 is START, slot i is token i, and END and padding follow.

    Every tensor starts with the axes (batch, slots). Whatever costs a network call is computed on
    request, once, however many controls ask for it.
    """

    def __init__(
        self,
        denoiser: Denoiser,
        latents: Latents,
        words: Tensor,
        count: Callable[[str], None] = lambda network: None,
        expectation: Callable[[], Tensor] | None = None,
    ) -> None:
        """`count` is told of each call, and `expectation` gives the context for `beliefs`."""
        self._denoiser, self._latents, self._words = denoiser, latents, words
        self._count = count
        self._expectation = expectation
        self._rows = slice(None)
        self._shared: dict[object, Any] = {}

    @classmethod
    def clean(
        cls,
        denoiser: Denoiser,
        ids: Tensor,
        mask: Tensor,
        count: Callable[[str], None] = lambda network: None,
    ) -> Self:
        """The state of finished text."""
        latents = Latents(denoiser.embed(ids), torch.zeros_like(ids), mask)
        return cls(denoiser, latents, ids, count)

    def rows(self, rows: slice) -> Self:
        """A view of some rows of the whole batch, which still shares its network calls."""
        view = copy.copy(self)
        view._rows = rows
        return view

    @property
    def x(self) -> Tensor:
        """The latents, (batch, slots, dim). Guidance follows the gradient with respect to them."""
        return self._latents.x[self._rows]

    @property
    def t(self) -> Tensor:
        """Each slot's diffusion step, from 0 (clean) to T (pure noise)."""
        return self._latents.t[self._rows]

    @property
    def sigma(self) -> Tensor:
        """Each slot's noise level, from 0 to 1."""
        return self._denoiser.schedule.sigma(self.t).squeeze(-1)

    @property
    def mask(self) -> Tensor:
        """False beyond the end of a row's canvas. Per-slot scores there are ignored."""
        return self._latents.mask[self._rows]

    @property
    def words(self) -> Tensor:
        """The word id of each pinned or finished slot, and OPEN elsewhere."""
        return self._words[self._rows]

    @property
    def beliefs(self) -> Tensor:
        """Each slot's word log-probabilities, (batch, slots, vocabulary), for no network call.

        The context is what the denoiser made of it at the start of this step, so a slot's
        gradient reaches its own latent only.
        """
        return self._share("beliefs", self._believe)[self._rows]

    @property
    def word_log_probs(self) -> Tensor:
        """Like `beliefs`, from a fresh denoiser call that gradients pass through. Much dearer."""
        return self._share("prediction", self._predict).logits[self._rows].log_softmax(-1)

    @property
    def x_0(self) -> Tensor:
        """The clean latents that the same denoiser call expects, (batch, slots, dim)."""
        estimate = self._denoiser.estimate(self._share("prediction", self._predict))
        return estimate[self._rows].float()

    def classify(self, classifier: nn.Module) -> Tensor:
        """`classifier(latents)`, for a network that maps `Latents` to a tensor of rows."""

        def run() -> Tensor:
            self._count("classifier")
            with sampling_precision(self._words.device):
                return classifier(self._latents).float()

        return self._share(classifier, run)[self._rows]

    def _share(self, key: object, compute: Callable[[], Any]) -> Any:
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def _predict(self) -> Prediction:
        self._count("denoiser")
        with sampling_precision(self._words.device):
            return self._denoiser(self._latents)

    def _believe(self) -> Tensor:
        logits = word_evidence(self._latents, self._denoiser.table, self._denoiser.schedule)
        if self._expectation is not None:
            logits = logits + self._expectation()
        return logits.log_softmax(-1)
