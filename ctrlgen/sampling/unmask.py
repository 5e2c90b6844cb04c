"""The reveal decoder: slots start masked, and each call commits some of them, in random order.

Committing the most confident first would make every text of one length much the same.

A masked slot is pure noise, where no gradient helps. So controls act through their hints, and by
guiding the latents that the denoiser predicts, whose movement is then read as evidence.
"""

import torch
from torch import Tensor

from ctrlgen.models.denoiser import Latents, Prediction
from ctrlgen.models.reader import word_evidence
from ctrlgen.sampling.batch import Batch
from ctrlgen.sampling.guidance import control_gradient, guide
from ctrlgen.sampling.rng import uniform
from ctrlgen.state import OPEN

GUIDED_LEVEL = 0.35  # the t/T at which controls are shown the predicted latents
PUSH = 4.0  # one guidance has to do here what a chain spreads over many steps


def unmask(batch: Batch, words: Tensor, active: Tensor, steps: int) -> Tensor:
    """Write the `active` slots on an even schedule, in no more calls than there are slots."""
    total, words = active.sum(1, keepdim=True), words.clone()
    order = uniform(batch.generators, words.shape[1]).to(words.device).masked_fill(~active, 2)
    turn = order.argsort(1).argsort(1) * total.clamp(max=steps) // total.clamp(min=1)
    turn = turn.masked_fill(~active, -1)
    for step in range(int(turn.max()) + 1):
        rows = (turn == step).any(1).nonzero().flatten().tolist()
        some, so_far = batch.select(rows), words[rows]
        latents = batch.denoiser.masked(so_far, so_far == OPEN, some.mask)
        prediction = some.predict(latents, so_far)
        logits = prediction.logits + _push(some, so_far, latents, prediction)
        drawn = some.draw(so_far, logits, batch.settings.temperature)
        words[rows] = torch.where(turn[rows] == step, drawn, so_far)
    return words


def _push(batch: Batch, words: Tensor, latents: Latents, prediction: Prediction) -> Tensor | int:
    """The evidence for each word that guidance adds."""
    if not (batch.settings.guidance_steps and batch.plans[0].guides):
        return 0
    table, schedule, masked = batch.denoiser.table, batch.denoiser.schedule, words == OPEN
    t = masked * round(GUIDED_LEVEL * schedule.steps)
    x = schedule.alpha(t) * latents.x.index_put((masked,), batch.denoiser.estimate(prediction))
    predicted = Latents(x, t, batch.mask)
    gradient = control_gradient(batch, predicted, words, lambda: prediction.logits)
    moved = guide(x, x, schedule.sigma(t), gradient, batch.settings) - x
    pushed = predicted._replace(x=x + PUSH * moved).select(masked)
    return word_evidence(pushed, table, schedule) - word_evidence(
        predicted.select(masked), table, schedule
    )
