"""The reverse chain: predict, clamp, draw from the posterior, guide.

x_0 ← the denoiser's estimate, snapped to word embeddings
x_s ~ q(x_s | x_t, x_0)
x_s ← guide(x_s)
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from ctrlgen.model.denoiser import Latents, Prediction
from ctrlgen.model.reader import word_evidence
from ctrlgen.sampling.guidance import guide
from ctrlgen.sampling.job import Job
from ctrlgen.state import OPEN, State
from ctrlgen.text.vocabulary import END, PAD

UNGUIDED_SHARE = 0.05  # the last steps run free, so that the latents settle on real words


def reverse_chain(job: Job, words: Tensor, steps: int) -> Tensor:
    """Write the OPEN slots of `words`, from pure noise, in `steps` denoiser calls.

    The other slots hold their clean embeddings throughout.
    """
    schedule, settings = job.denoiser.schedule, job.settings
    free = words == OPEN
    shape = (words.shape[1], job.denoiser.config.dim)
    x = torch.where(free[..., None], job.streams.normal(*shape), job.denoiser.embed(words * ~free))
    times = schedule.respace(steps, stop=settings.stop)
    times = times[:-1] or times
    guided = any(control.parts for control, _ in job.controls)

    prediction = job.predict(Latents(x, free * times[0], job.mask))
    for k in range(1, len(times)):
        t, s = free * times[k - 1], free * times[k]
        posterior = schedule.posterior(t, s)
        mean = posterior.mean(_clean_estimate(job, prediction), x)
        x = mean + posterior.std * job.streams.normal(*shape)
        if guided and k <= len(times) * (1 - UNGUIDED_SHARE):
            climb = _control_gradient(job, Latents(x, s, job.mask), words, prediction)
            x = guide(x, mean, posterior.std, climb, settings)
        prediction = job.predict(Latents(x, s, job.mask), prediction.memory)
    return close(torch.where(free, prediction.logits.argmax(-1), words))


def close(ids: Tensor) -> Tensor:
    """Make each row's first END or PAD its END, and all that follows it padding."""
    ends = ((ids == END) | (ids == PAD)).cumsum(1).clamp(max=1).cumsum(1)
    return ids.masked_fill(ends == 1, END).masked_fill(ends > 1, PAD)


def _clean_estimate(job: Job, prediction: Prediction) -> Tensor:
    temperature = job.settings.temperature
    if job.settings.clamp:
        return job.denoiser.embed(job.streams.categorical(prediction.logits, temperature))
    sharpened = prediction._replace(logits=prediction.logits / (temperature or 1))
    return job.denoiser.estimate(sharpened).float()


def _control_gradient(
    job: Job, drawn: Latents, words: Tensor, prediction: Prediction
) -> Callable[[Tensor], Tensor]:
    """The gradient of the controls' summed log-probability, as a function of the latents."""

    @cache
    def expectation() -> Tensor:
        own = word_evidence(drawn, job.denoiser.table, job.denoiser.schedule)
        return torch.where((words == OPEN)[..., None], prediction.logits - own, 0)

    def gradient(x: Tensor) -> Tensor:
        x = x.detach().requires_grad_()
        return job.gradient(
            State(job.denoiser, drawn._replace(x=x), words, job.evaluations, expectation), x
        )

    return gradient
