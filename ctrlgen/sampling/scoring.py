"""How good finished text is, by the model's own lights and its controls'. No judge is asked."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.devices import fast_precision
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.sampling.job import Job
from ctrlgen.text.vocabulary import PAD

PASSES = 4  # each hides every fourth slot
# Repeating itself is how a model fills a canvas that is too wide. Pseudo-likelihood even rewards
# that, since each copy gives the other away.
STUTTER = 6.0


def hide(denoiser: Denoiser, ids: Tensor, hidden: Tensor, mask: Tensor) -> Latents:
    """Clean text, with nothing left of the words in the `hidden` slots."""
    x = denoiser.embed(ids).masked_fill(hidden[..., None], 0)
    return Latents(x, hidden * denoiser.schedule.steps, mask)


def hidden_word_logits(denoiser: Denoiser, ids: Tensor, mask: Tensor) -> Tensor:
    """The logits of every slot with its own word hidden, from one stacked denoiser call."""
    rows, slots = ids.shape
    slot = torch.arange(slots, device=ids.device)
    turn = slot % PASSES
    hidden = (turn == torch.arange(PASSES, device=ids.device)[:, None]) & (slot > 0)
    ids, mask = ids.repeat_interleave(PASSES, 0), mask.repeat_interleave(PASSES, 0)
    latents = hide(denoiser, ids, hidden.repeat(rows, 1), mask)
    with fast_precision(ids.device):
        return denoiser(latents).logits.unflatten(0, (rows, PASSES))[:, turn, slot]


def pseudo_likelihood(denoiser: Denoiser, ids: Tensor, mask: Tensor) -> Tensor:
    """log p(word | the words around it), (batch, slots), and zero at START and off the canvas."""
    log_probs = hidden_word_logits(denoiser, ids, mask).float().log_softmax(-1)
    scores = log_probs.gather(-1, ids[..., None]).squeeze(-1) * mask
    scores[:, 0] = 0
    return scores


def grammar_weights(log_unigram: Tensor) -> Tensor:
    """How much each word's surprise counts. It is 1 for a word with a frequency of about 2%.

    A surprising "is" or comma is an error, and a surprising name or dish is only a choice.
    """
    return (4 / log_unigram.clamp(max=-3)).square()


def stutters(ids: Tensor) -> Tensor:
    """Where a repeat ends: of one or two words at once, or of four anywhere."""
    slot = torch.arange(ids.shape[1], device=ids.device)
    back = slot[:, None] - slot
    one = (ids[:, :, None] == ids[:, None]) & (ids != PAD)[:, None] & (back > 0)
    two = one & F.pad(one, (1, -1, 1, -1))
    four = two & F.pad(two, (2, -2, 2, -2))
    return ((one & (back == 1)) | (two & (back == 2)) | four).any(-1)


def slot_scores(job: Job, ids: Tensor) -> Tensor:
    """Fluency plus the controls' terms, (batch, slots)."""
    scores = job.steering.log_prob(job.finished(ids), scaled=False)
    if job.denoiser.per_slot_noise:
        job.evaluations.denoiser += 1
        weights = grammar_weights(job.denoiser.log_unigram)[ids]
        scores += weights * pseudo_likelihood(job.denoiser, ids, job.mask) - STUTTER * stutters(ids)
    return scores
