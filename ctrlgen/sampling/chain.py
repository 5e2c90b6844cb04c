"""The diffusion decoder's reverse chain.

Each step predicts, clamps, draws from the true posterior, and guides:

    x_0 ← the denoiser's estimate, snapped to word embeddings
    x_s ~ q(x_s | x_t, x_0)
    x_s ← guide(x_s)
"""

import torch
from torch import Tensor

from ctrlgen.models.denoiser import Latents, Prediction
from ctrlgen.sampling.guidance import guide
from ctrlgen.sampling.job import Job
from ctrlgen.state import OPEN
from ctrlgen.text.vocabulary import END, PAD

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
            x = _guided(job, Latents(x, s, job.mask), mean, posterior.std, words, prediction.logits)
        t = s
        prediction = job.predict(Latents(x, t, job.mask), words, prediction.memory)
    return torch.where(active, prediction.logits.argmax(-1), words)


def _guided(
    job: Job, draw: Latents, mean: Tensor, std: Tensor, words: Tensor, logits: Tensor
) -> Tensor:
    """The draw, guided in the rows whose likeliest words do not yet meet their controls.

    In the others the fluency term would act alone. It would pull the noise out of every step, and
    with it the variety.
    """
    rows, slack = list(range(len(words))), job.settings.guidance_slack
    if slack:
        likeliest = job.finished(close(torch.where(words == OPEN, logits.argmax(-1), words)))
        rows = (job.steering.doubt(likeliest) >= slack).nonzero().flatten().tolist()
    x = draw.x.clone()
    if rows:
        start = Latents(*(part[rows] for part in draw))
        climb = job.steering_of(rows).gradient(start, words[rows], logits[rows])
        x[rows] = guide(start.x, mean[rows], std[rows], climb, job.settings)
    return x


def clean_estimate(job: Job, prediction: Prediction) -> Tensor:
    """The x_0 that a step heads for. Clamped at temperature 0, it is the nearest embedding."""
    temperature = job.settings.temperature
    if job.settings.clamp:
        return job.denoiser.embed(job.streams.categorical(prediction.logits, temperature))
    sharpened = prediction._replace(logits=prediction.logits / (temperature or 1))
    return job.denoiser.estimate(sharpened).float()


def close(ids: Tensor) -> Tensor:
    """Make each row's first END or PAD its END, and all that follows it padding."""
    ends = ((ids == END) | (ids == PAD)).cumsum(1).clamp(max=1).cumsum(1)
    return ids.masked_fill(ends == 1, END).masked_fill(ends > 1, PAD)
