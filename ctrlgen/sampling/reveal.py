"""The reveal decoder: slots start masked, and each call commits the most confident ones.

A masked slot is pure noise, where no gradient helps. So controls act through their hints, and by
guiding the latents that the denoiser predicts, whose movement is then read as evidence.
"""

import torch
from torch import Tensor

from ctrlgen.models.denoiser import Latents, Prediction
from ctrlgen.models.reader import word_evidence
from ctrlgen.sampling.guidance import guide
from ctrlgen.sampling.job import Job
from ctrlgen.state import OPEN

GUIDED_LEVEL = 0.35  # the t/T at which controls are shown the predicted latents
PUSH = 4.0  # one guidance has to do here what a chain spreads over many steps


def reveal(job: Job, words: Tensor, active: Tensor, steps: int) -> Tensor:
    """Write the `active` slots on an even schedule, in no more calls than there are slots."""
    denoiser, total = job.denoiser, active.sum(1, keepdim=True)
    calls = total.clamp(1, steps)
    for step in range(min(steps, int(total.max()))):
        due = ((step + 1) * total // calls - step * total // calls) * (step < calls)
        masked = words == OPEN
        x = denoiser.embed(words.clamp(min=0)) * ~masked[..., None]
        prediction = job.predict(Latents(x, masked * denoiser.schedule.steps, job.mask), words)
        logits = _guided(job, words, x, prediction) if job.guided else prediction.logits

        drawn = job.streams.categorical(logits, job.settings.temperature)
        confidence = logits.softmax(-1).gather(-1, drawn[..., None]).squeeze(-1)
        confidence = confidence.masked_fill(~(active & masked), -1)
        rank = confidence.argsort(dim=1, descending=True, stable=True).argsort(1)
        words = torch.where(rank < due, drawn, words)
    return words


def _guided(job: Job, words: Tensor, x: Tensor, prediction: Prediction) -> Tensor:
    table, schedule = job.denoiser.table, job.denoiser.schedule
    masked = words == OPEN
    t = masked * round(GUIDED_LEVEL * schedule.steps)
    x = torch.where(masked[..., None], schedule.alpha(t) * job.denoiser.estimate(prediction), x)
    predicted = Latents(x, t, job.mask)
    climb = job.steering.gradient(predicted, words, prediction.logits)
    moved = guide(x, x, schedule.sigma(t), climb, job.settings) - x
    if not moved.any():
        return prediction.logits
    pushed = word_evidence(predicted._replace(x=x + PUSH * moved), table, schedule)
    return prediction.logits + pushed - word_evidence(predicted, table, schedule)
