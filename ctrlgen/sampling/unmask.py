"""The reveal decoder: slots start masked, and each call commits some of them, in random order.

Committing the most confident first would make every text of one length much the same. But hinted
slots do come first: left till last, they are forced into a sentence that was planned without them.

A masked slot is pure noise, where no gradient helps. So controls act through their hints, and by
guiding the latents that the denoiser predicts, whose movement is then read as evidence.
"""

import torch
from torch import Tensor

from ctrlgen.models.denoiser import Latents, Prediction
from ctrlgen.models.reader import word_evidence
from ctrlgen.sampling.batch import Batch
from ctrlgen.sampling.guidance import control_gradient, falling_short, guide
from ctrlgen.sampling.rng import uniform
from ctrlgen.state import OPEN

GUIDED_LEVEL = 0.35  # the t/T at which controls are shown the predicted latents
HEAD_START = 1  # of hinted slots, in an order drawn from 0 to 1


def unmask(batch: Batch, words: Tensor, active: Tensor, temperature: float) -> Tensor:
    """Write the `active` slots on an even schedule, in no more calls than there are slots."""
    total, words = active.sum(1, keepdim=True), words.clone()
    chance = uniform(batch.generators, words.shape[1]).to(words.device)
    order = (chance - HEAD_START * batch.hinted()).masked_fill(~active, 2)
    turn = order.argsort(1).argsort(1) * total.clamp(max=batch.settings.steps) // total.clamp(min=1)
    turn = turn.masked_fill(~active, -1)
    for step in range(int(turn.max()) + 1):
        rows = (turn == step).any(1).nonzero().flatten().tolist()
        some, so_far = batch.select(rows), words[rows]
        latents = batch.denoiser.masked(so_far, so_far == OPEN, some.mask)
        logits = some.predict(latents, so_far).logits
        short, slots = falling_short(some, so_far, logits)
        if short:
            logits[slots] += _push(some.select(short), so_far[short], logits[slots])
        drawn = some.draw(so_far, logits, temperature)
        words[rows] = torch.where(turn[rows] == step, drawn, so_far)
    return words


def _push(batch: Batch, words: Tensor, logits: Tensor) -> Tensor:
    """The evidence that guidance adds to `logits`."""
    denoiser, schedule, masked = batch.denoiser, batch.denoiser.schedule, words == OPEN
    t = masked * round(GUIDED_LEVEL * schedule.steps)
    x_0 = denoiser.embed(words.clamp(min=0)).index_put(
        (masked,), denoiser.estimate(Prediction(logits))
    )
    start = Latents(schedule.alpha(t) * x_0, t, batch.mask)
    gradient = control_gradient(batch, start, words, lambda: logits)
    # From the mean itself, a first step moves every coordinate. A second takes back the needless.
    moved = start.x
    for _ in range(2):
        moved = guide(moved, start.x, schedule.sigma(t), gradient, batch.settings)
    before, after = (
        word_evidence(start._replace(x=x).select(masked), denoiser.table, schedule)
        for x in (start.x, moved)
    )
    return after - before
