"""One batch of canvases, with everything that the sampler's stages need to work on it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ctrlgen.control import Composition
from ctrlgen.devices import fast_precision
from ctrlgen.models.denoiser import Denoiser, Latents, Prediction
from ctrlgen.sampling.settings import Settings
from ctrlgen.sampling.steering import Steering
from ctrlgen.sampling.streams import Streams
from ctrlgen.sampling.taste import tasted
from ctrlgen.state import OPEN, Evaluations, State
from ctrlgen.text.vocabulary import END, PAD, START, UNK

FORBIDDEN = -1e9  # added to a logit; finite, so that differences of logits stay numbers
STAGES = ("draft", "repair", "swap")


class Account(NamedTuple):
    """Network calls, and the rows that they were made for."""

    step: int  # tells a job's accounts apart, the same way in any batch
    rows: Sequence[int]
    evaluations: Evaluations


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

        self.accounts = [Account(-1, range(len(sketches)), self.evaluations)]
        self.steering = Steering(denoiser, controls, self.evaluations)
        self.guided = settings.guidance_steps > 0 and any(control.parts for control in controls)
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
            time = latents.t / self.denoiser.schedule.steps
            hints = tasted(hints, self.taste, time, self.settings.variety_until)
        with fast_precision(words.device):
            prediction = self.denoiser(latents, hints, memory)
        logits = prediction.logits + self.bans
        if self.observer:
            self.observer(self, latents, words, logits)
        return prediction._replace(logits=logits)

    def finished(self, ids: Tensor) -> State:
        return State.clean(self.denoiser, ids, self.mask, self.evaluations)

    def steering_of(self, rows: list[int]) -> Steering:
        """The controls of some rows, whose calls the other rows are not charged for."""
        account = Account(self.evaluations.denoiser, rows, Evaluations())
        self.accounts.append(account)
        controls = [self.steering.controls[row] for row in rows]
        return Steering(self.denoiser, controls, account.evaluations)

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
        for control, rows in self.steering.runs:
            if (found := control.hints(self.sketch.shape[1])) is not None:
                hints = torch.zeros_like(self.bans) if hints is None else hints
                hints[rows] = found.to(hints.device) * self.editable[rows, :, None]
        return hints
