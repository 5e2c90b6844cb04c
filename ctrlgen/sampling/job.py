"""One batch of canvases, with everything that the sampler's stages need to work on it."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, groupby

import torch
from torch import Tensor

from ctrlgen.control import Composition
from ctrlgen.devices import fast_precision
from ctrlgen.errors import ControlError
from ctrlgen.model.denoiser import Denoiser, Latents, Prediction
from ctrlgen.model.reader import word_evidence
from ctrlgen.sampling.guidance import gradient_of
from ctrlgen.sampling.settings import Settings
from ctrlgen.sampling.streams import Streams
from ctrlgen.sampling.taste import tasted
from ctrlgen.state import OPEN, Evaluations, State
from ctrlgen.text.vocabulary import END, PAD, START, UNK

FORBIDDEN = -1e9  # added to a logit; finite, so that differences of logits stay numbers
STAGES = ("draft", "repair", "swap")


class Job:
    def __init__(
        self,
        denoiser: Denoiser,
        settings: Settings,
        streams: Streams,
        sketches: Sequence[Sequence[int]],
        controls: Sequence[Composition],
        banned: Sequence[Sequence[int]],
        slots: int,
    ) -> None:
        """The sequences have an item a row. Each row's canvas is padded out to `slots`."""
        self.denoiser, self.settings, self.streams = denoiser, settings, streams
        self.evaluations = Evaluations()
        self.stage = STAGES[0]
        self.observer: Callable[[Job, Latents, Tensor, Tensor], None] | None = None
        device = streams.device
        self.sketch = torch.tensor([[*s, *[PAD] * (slots - len(s))] for s in sketches]).to(device)
        self.mask = (torch.arange(slots) < torch.tensor([[len(s)] for s in sketches])).to(device)
        self.editable = self.sketch == OPEN

        runs = [(control, len(list(rows))) for control, rows in groupby(controls)]
        ends = accumulate(count for _, count in runs)
        self.controls = [(c, slice(end - n, end)) for (c, n), end in zip(runs, ends, strict=True)]
        self.guided = settings.guidance_steps > 0 and any(c.parts for c, _ in runs)
        self.bans = self._bans(banned)
        self.hints = self._hints() if settings.hints else None
        self.taste: Tensor | None = None

    def begin(self, stage: str, *part: int) -> None:
        self.stage = stage
        self.streams.restart(STAGES.index(stage), *part)

    def predict(self, latents: Latents, words: Tensor, memory: Tensor | None = None) -> Prediction:
        """The denoiser's prediction, given the controls' hints, less what may not be written."""
        self.evaluations.denoiser += 1
        hints = self.hints
        if self.taste is not None:
            hints = tasted(hints, self.taste, latents.t / self.denoiser.schedule.steps)
        with fast_precision(words.device):
            prediction = self.denoiser(latents, hints, memory)
        logits = prediction.logits + self.bans
        if self.observer:
            self.observer(self, latents, words, logits)
        return prediction._replace(logits=logits)

    def finished(self, ids: Tensor) -> State:
        return State.clean(self.denoiser, ids, self.mask, self.evaluations)

    def log_prob(self, state: State, scaled: bool = True) -> Tensor:
        """Each row's own controls' weighted log-probability, (batch, slots)."""
        return torch.cat([c.log_prob(state.rows(rows), scaled) for c, rows in self.controls])

    def control_gradient(
        self, start: Latents, words: Tensor, logits: Tensor
    ) -> Callable[[Tensor], Tensor]:
        """∇ `log_prob`, as a function of latents near `start`, where the denoiser gave `logits`."""

        @cache
        def expectation() -> Tensor:
            own = word_evidence(start, self.denoiser.table, self.denoiser.schedule)
            return torch.where((words == OPEN)[..., None], logits - own, 0)

        @torch.enable_grad()
        def gradient(x: Tensor) -> Tensor:
            latents = start._replace(x=x.detach().requires_grad_())
            state = State(self.denoiser, latents, words, self.evaluations, expectation)
            return self._finite_gradient(state, latents.x)

        return gradient

    def _finite_gradient(self, state: State, x: Tensor) -> Tensor:
        gradient = gradient_of(self.log_prob(state), x)
        if not gradient.isfinite().all():
            names = {
                part.name
                for control, rows in self.controls
                for part in control.parts
                if not gradient_of(part.log_prob(state.rows(rows)), x).isfinite().all()
            }
            raise ControlError(
                f"the gradient of the {' and '.join(sorted(names)) or 'summed'} control is not "
                "finite. Lower its weight, or look for a root or a log of zero in its log_prob."
            )
        return gradient

    def _bans(self, banned: Sequence[Sequence[int]]) -> Tensor:
        shape = (*self.sketch.shape, len(self.denoiser.table))
        bans = torch.zeros(shape, device=self.sketch.device)
        bans[..., [UNK, START]] = FORBIDDEN
        for row, ids in zip(bans, banned, strict=True):
            row[:, ids] = FORBIDDEN
        # The text may end anywhere after its first word, unless its end is pinned; and must end.
        slot = torch.arange(shape[1], device=bans.device)
        no_end = (self.sketch == END).any(1, keepdim=True) | (slot == 1)
        bans[slot == self.mask.sum(1, keepdim=True) - 1] = FORBIDDEN
        bans[..., [END, PAD]] = no_end[..., None] * FORBIDDEN
        return bans

    def _hints(self) -> Tensor | None:
        hints = None
        for control, rows in self.controls:
            if (found := control.hints(self.sketch.shape[1])) is not None:
                hints = torch.zeros_like(self.bans) if hints is None else hints
                hints[rows] = found.to(hints.device) * self.editable[rows, :, None]
        return hints
