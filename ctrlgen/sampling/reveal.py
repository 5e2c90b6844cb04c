"""The reveal decoder: slots start masked, and each call commits some of them.

Hinted slots come first: left till last, they are forced into a sentence that was planned without
them. Beyond that the order is random, since committing the surest first would make every text of
one length much the same. That does not happen in infilling, where `surest_first` may be used, so
that a gap is filled from the given text on either side.

A slot whose word is nearly certain is written ahead of its turn, which saves calls. That must not
depend on the word drawn, or likely words would be favoured and texts less varied. A slot between
two written words does wait: written together, such words are grammatical but make less sense.

A blank canvas with no hints begins with its first word, drawn at temperature 1 and the same for all
candidates. Any opening can be continued soundly, and a lower temperature or selection among
openings would make "I" open a third of all texts.

A masked slot is pure noise, where no gradient helps. So controls act through their hints, and by
guiding the latents that the denoiser predicts, whose movement is then read as evidence.
"""

import torch
from torch import Tensor

from ctrlgen.models.denoiser import Latents, Prediction, belief
from ctrlgen.models.reader import evidence_of_move
from ctrlgen.models.state import OPEN
from ctrlgen.sampling.batch import Batch
from ctrlgen.sampling.guidance import control_gradient, falling_short, guide
from ctrlgen.sampling.rng import uniform
from ctrlgen.text.vocabulary import SPECIALS

GUIDED_LEVEL = 0.35  # the t/T at which controls are shown the predicted latents
DECISIVE = 10.0  # a factor on logits that leaves next to no chance to the draw
HEAD_START = 1  # of hinted slots, in an order drawn from 0 to 1


def reveal(batch: Batch, words: Tensor, active: Tensor) -> Tensor:
    """Write the `active` slots on an even schedule or ahead of it, and at least one a call."""
    total, words = active.sum(1, keepdim=True), words.clone()
    temperature = batch.settings.temperature
    chance = uniform(batch.generators, words.shape[1]).to(words.device)
    # Required words that were placed beforehand have had their share of the calls.
    opened = total if batch.settings.block_size else (batch.ids == OPEN).sum(1, keepdim=True)
    steps = (batch.settings.steps * total / opened.clamp(min=1)).ceil().minimum(total).clamp(min=1)
    first = batch.hinted()
    is_free = temperature > 0 and not (batch.rows[0].hints or batch.settings.surest_first)
    opens = (words < len(SPECIALS)).all(1) & (words[:, 1] == OPEN) & is_free
    first[:, 1] |= opens
    for step in range(int(steps.max())):
        left = active & (words == OPEN)
        rows = left.any(1).nonzero().flatten().tolist()
        if not rows:
            break
        some, so_far = batch.select(rows), words[rows]
        logits = some.predict_masked(so_far)
        short, slots = falling_short(some, so_far, logits)
        if short:
            logits[slots] += _push(some.select(short), so_far[short], logits[slots])
        if not step and opens.any():
            row, slot = (so_far == OPEN).nonzero(as_tuple=True)
            own = opens[rows][row] & (slot == 1)
            logits[own] = _opening(batch.select(opens.nonzero().flatten().tolist()), logits[own])
        drawn = some.draw(so_far, logits, temperature)
        uncertainty = _uncertainty(so_far, logits)
        order = uncertainty if batch.settings.surest_first else chance[rows]
        place = (order - HEAD_START * first[rows]).masked_fill(~left[rows], 2).argsort(1).argsort(1)
        written = total - left.sum(1, keepdim=True)
        due = (written[rows] + place) * steps[rows] < (step + 1) * total[rows]
        due |= (place == 0) | (1 - uncertainty > batch.settings.certainty)
        words[rows] = torch.where(due & left[rows], drawn, so_far)
    return words


def _opening(batch: Batch, logits: Tensor) -> Tensor:
    """Logits for the first word, sharpened so that a draw from them gives the Gumbel-max choice.

    That choice is a sample at temperature 1. A sample's candidates share the Gumbel noise.
    """
    keys = [row.candidate.key for row in batch.rows]
    # A candidate past the budget is a retry, and the opening may be what went wrong.
    keys = [k._replace(candidate=0) if k.candidate < batch.settings.best_of else k for k in keys]
    noise = -(-uniform([key.generator(3) for key in keys], logits.shape[1]).log()).log()
    return DECISIVE * (logits + noise.to(logits).clamp(min=-DECISIVE))


def _uncertainty(words: Tensor, logits: Tensor) -> Tensor:
    """For each OPEN slot, the chance that its likeliest word is wrong."""
    wrong = 1 - belief(logits).amax(-1)
    return wrong.new_zeros(words.shape).masked_scatter(words == OPEN, wrong)


def _push(batch: Batch, words: Tensor, logits: Tensor) -> Tensor:
    """The evidence that guidance adds to `logits`."""
    denoiser, schedule, masked = batch.denoiser, batch.denoiser.schedule, words == OPEN
    t = masked * round(GUIDED_LEVEL * schedule.steps)
    x_0 = denoiser.embed(words.clamp(min=0)).index_put(
        (masked,), denoiser.estimate(Prediction(logits))
    )
    start = Latents(schedule.alpha(t) * x_0, t, batch.mask)
    gradient = control_gradient(batch, start, words, lambda: logits)
    # The fluency gradient is zero at the mean, so the first sign step moves every coordinate. The
    # second moves back those where the controls' gradient is weaker than the fluency term's.
    moved = start.x
    for _ in range(2):
        moved = guide(moved, start.x, schedule.sigma(t), gradient, batch.settings)
    move = start._replace(x=moved - start.x).select(masked)
    return evidence_of_move(move, denoiser.table, schedule)
