"""The controls of a batch, whose rows may each have their own."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby

import torch
from torch import Tensor

from ctrlgen.control import Composition, Control, checked_log_prob
from ctrlgen.errors import ControlError
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.models.reader import word_evidence
from ctrlgen.sampling.guidance import gradient_of
from ctrlgen.state import OPEN, Evaluations, State


class Steering:
    def __init__(
        self, denoiser: Denoiser, controls: Sequence[Composition], evaluations: Evaluations
    ) -> None:
        """`controls` has an item a row. Network calls are counted in `evaluations`."""
        self.denoiser, self.controls, self.evaluations = denoiser, controls, evaluations
        runs = [(control, len(list(rows))) for control, rows in groupby(controls)]
        ends = accumulate(count for _, count in runs)
        self.runs = [(c, slice(end - n, end)) for (c, n), end in zip(runs, ends, strict=True)]

    def log_prob(self, state: State, scaled: bool = True) -> Tensor:
        """Each row's own controls' weighted log-probability, (batch, slots)."""
        return torch.cat([c.log_prob(state.rows(rows), scaled) for c, rows in self.runs])

    def doubt(self, state: State) -> Tensor:
        """What each row's worst term costs its score, (batch,)."""
        doubt = state.x.new_zeros(len(state.x))
        for part, rows in self._parts():
            terms = checked_log_prob(part, state.rows(rows)).abs()
            worst = terms.amax(1) if terms.ndim == 2 else terms
            doubt[rows] = doubt[rows].maximum(part.weight * part.say * worst)
        return doubt

    def gradient(self, start: Latents, words: Tensor, logits: Tensor) -> Callable[[Tensor], Tensor]:
        """∇ `log_prob`, as a function of latents near `start`, where the denoiser gave `logits`."""

        @cache
        def expectation() -> Tensor:
            own = word_evidence(start, self.denoiser.table, self.denoiser.schedule)
            return torch.where((words == OPEN)[..., None], logits - own, 0)

        @torch.enable_grad()
        def gradient(x: Tensor) -> Tensor:
            latents = start._replace(x=x.detach().requires_grad_())
            state = State(self.denoiser, latents, words, self.evaluations, expectation)
            if not (found := gradient_of(self.log_prob(state), latents.x)).isfinite().all():
                raise self._not_finite(state, latents.x)
            return found

        return gradient

    def _parts(self) -> Iterator[tuple[Control, slice]]:
        return ((part, rows) for control, rows in self.runs for part in control.parts)

    def _not_finite(self, state: State, x: Tensor) -> ControlError:
        names = {
            part.name
            for part, rows in self._parts()
            if not gradient_of(part.log_prob(state.rows(rows)), x).isfinite().all()
        }
        return ControlError(
            f"the gradient of the {' and '.join(sorted(names)) or 'summed'} control is not "
            "finite. Lower its weight, or look for a root or a log of zero in its log_prob."
        )
