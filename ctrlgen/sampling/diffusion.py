"""The diffusion decoder. Each step predicts, clamps, draws from the true posterior, and guides:

x_0 ← the denoiser's estimate, snapped to word embeddings
x_s ~ q(x_s | x_t, x_0)
x_s ← guide(x_s)
"""

import torch
from torch import Tensor

from ctrlgen.models.denoiser import Latents, Prediction
from ctrlgen.models.state import OPEN
from ctrlgen.sampling.batch import Batch
from ctrlgen.sampling.guidance import control_gradient, falling_short, guide
from ctrlgen.sampling.rng import normal
from ctrlgen.text.vocabulary import SPECIALS

UNGUIDED_SHARE = 0.05  # the last steps run free, so that the latents settle on real words
BIAS_UNTIL = 0.9  # t/T


def reverse_chain(batch: Batch, words: Tensor, active: Tensor) -> Tensor:
    """Write the `active` slots of `words`, from pure noise, in `--steps` denoiser calls.

    Other OPEN slots wait as pure noise. The rest hold their clean embeddings throughout.
    """
    denoiser, settings = batch.denoiser, batch.settings
    schedule, open_slots = denoiser.schedule, words == OPEN
    x = denoiser.embed(words.clamp(min=0))

    def noise() -> Tensor:
        """Gaussian noise times `--noise`. Scaling it down acts like a lower temperature.

        At full strength the noise decides the words, whatever `--temperature` is.
        """
        return settings.noise * normal(batch.generators, *x.shape[1:]).to(x)

    x = torch.where(open_slots[..., None], noise(), x)
    bias = _word_bias(batch)[open_slots.nonzero()[:, 0]] if settings.variety else None

    def predict(x: Tensor, t: Tensor, time: int, memory: Tensor | None) -> Prediction:
        left = min(1.5 * (time / schedule.steps - BIAS_UNTIL) / (1 - BIAS_UNTIL), 1)
        faded = None if bias is None or left <= 0 else left * bias
        return batch.predict(Latents(x, t, batch.mask), words, memory, faded)

    # The last call gives the words themselves, so no draw is needed at the grid's final point.
    times = schedule.respace(settings.steps, stop=settings.stop)[:-1] or [schedule.steps]
    t = open_slots * schedule.steps
    prediction = predict(x, t, schedule.steps, None)
    for k, time in enumerate(times[1:], 1):
        s = t.masked_fill(active, time)
        posterior = schedule.posterior(t, s)
        mean = posterior.mean(clean_estimate(batch, words, prediction), x)
        x = mean + posterior.std * noise()
        if k <= len(times) * (1 - UNGUIDED_SHARE):
            draw = Latents(x, s, batch.mask)
            x = _guided(batch, draw, mean, posterior.std, words, prediction.logits)
        t, prediction = s, predict(x, s, time, prediction.memory)
    return torch.where(active, batch.draw(words, prediction.logits, temperature=0), words)


def clean_estimate(batch: Batch, words: Tensor, prediction: Prediction) -> Tensor:
    """The x_0 that a step heads for. Clamped at temperature 0, it is the nearest embedding."""
    denoiser, temperature = batch.denoiser, batch.settings.temperature
    if batch.settings.clamp:
        return denoiser.embed(batch.draw(words, prediction.logits, temperature))
    sharpened = prediction._replace(logits=prediction.logits / (temperature or 1))
    x_0 = denoiser.embed(words.clamp(min=0))
    return x_0.index_put_((words == OPEN,), denoiser.estimate(sharpened).float())


def _guided(
    batch: Batch, draw: Latents, mean: Tensor, std: Tensor, words: Tensor, logits: Tensor
) -> Tensor:
    rows, slots = falling_short(batch, words, logits)
    if not rows:
        return draw.x
    start, x = draw.select(rows), draw.x.clone()
    gradient = control_gradient(batch.select(rows), start, words[rows], lambda: logits[slots])
    x[rows] = guide(start.x, mean[rows], std[rows], gradient, batch.settings)
    return x


def _word_bias(batch: Batch) -> Tensor:
    """Variety without errors: each row's own random log-odds for each word, (rows, words).

    Temperature perturbs each slot at each step anew, which breaks sentences as readily as it varies
    them. This is the same at every slot and step, so the denoiser plans a whole sentence around it.
    It fades before any word settles, so grammar is left to the model.
    """
    table = batch.denoiser.table
    bias = batch.settings.variety * normal(batch.generators, len(table)).to(table)
    bias[:, : len(SPECIALS)] = 0
    return bias
