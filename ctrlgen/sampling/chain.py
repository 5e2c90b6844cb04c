"""The diffusion decoder's reverse chain.

Each step predicts, clamps, draws from the true posterior, and guides:

    x_0 ← the denoiser's estimate, snapped to word embeddings
    x_s ~ q(x_s | x_t, x_0)
    x_s ← guide(x_s)
"""

import torch
from torch import Tensor

from ctrlgen.model.denoiser import Latents, Prediction
from ctrlgen.sampling.guidance import guide
from ctrlgen.sampling.job import Job
from ctrlgen.state import OPEN

UNGUIDED_SHARE = 0.05  # the last steps run free, so that the latents settle on real words


def reverse_chain(job: Job, words: Tensor, active: Tensor, steps: int) -> Tensor:
    """Write the `active` slots of `words`, from pure noise, in `steps` denoiser calls.

    Other OPEN slots wait as pure noise. The rest hold their clean embeddings throughout.
    """
    schedule, settings = job.denoiser.schedule, job.settings
    undecided = words == OPEN
    shape = (words.shape[1], job.denoiser.config.dim)
    x = job.denoiser.embed(words.clamp(min=0))
    x = torch.where(undecided[..., None], job.streams.normal(*shape), x)
    # The last call gives the words themselves, so no draw is needed at the grid's final point.
    times = schedule.respace(steps, stop=settings.stop)[:-1] or [schedule.steps]

    t = undecided * schedule.steps
    prediction = job.predict(Latents(x, t, job.mask), words)
    for k, time in enumerate(times[1:], 1):
        s = t.masked_fill(active, time)
        posterior = schedule.posterior(t, s)
        mean = posterior.mean(clean_estimate(job, prediction), x)
        x = mean + posterior.std * job.streams.normal(*shape)
        if job.guided and k <= len(times) * (1 - UNGUIDED_SHARE):
            climb = job.control_gradient(Latents(x, s, job.mask), words, prediction.logits)
            x = guide(x, mean, posterior.std, climb, settings)
        t = s
        prediction = job.predict(Latents(x, t, job.mask), words, prediction.memory)
    return torch.where(active, prediction.logits.argmax(-1), words)


def clean_estimate(job: Job, prediction: Prediction) -> Tensor:
    """The x_0 that a step heads for. Clamped at temperature 0, it is the nearest embedding."""
    temperature = job.settings.temperature
    if job.settings.clamp:
        return job.denoiser.embed(job.streams.categorical(prediction.logits, temperature))
    sharpened = prediction._replace(logits=prediction.logits / (temperature or 1))
    return job.denoiser.estimate(sharpened).float()
