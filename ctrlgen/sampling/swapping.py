"""Swapping words wherever the model finds several about as good.

Selection and repair climb toward the likeliest sentence, so under a tight control they end on the
same name, the same cuisine and the same verb. Grammar gains nothing by that. This one sweep hides
each word again, and draws evenly among the content words within a margin of the best.

A long text has choices to spare and a short one few, so each gets the narrowest margin that leaves
it enough. One margin for all would cost the long ones fluency, and leave the short ones alike.
"""

import torch
from torch import Tensor

from ctrlgen.sampling.job import FORBIDDEN, Job
from ctrlgen.sampling.scoring import PASSES, hide, stutters
from ctrlgen.sampling.taste import content
from ctrlgen.state import OPEN
from ctrlgen.text.vocabulary import MARKS

CONTROL_SLACK = 1.0  # of a text's score, which the controls may lose to the sweep
CHOICE = 2.0  # nats of entropy that a text's margin should allow
MARGINS = 9  # tried, evenly from 0 to the `swap` setting


def swap(job: Job, ids: Tensor) -> Tensor:
    """Every pass swaps some of the words, and is undone in rows where the controls suffer."""
    words = job.editable & (ids >= len(MARKS))
    turn = torch.arange(ids.shape[1], device=ids.device) % PASSES
    passes = [words & (turn == number) for number in range(PASSES)]
    margin = _margin(job, ids, passes)[:, None, None]
    least = _control_score(job, ids) - CONTROL_SLACK
    for hidden in passes:
        close = _shortfalls(job, ids, hidden) <= margin
        drawn = job.streams.categorical(close.float().log(), temperature=1)
        # A word that is not itself close to the best is there for a reason, and stays.
        proposal = torch.where(hidden & close.gather(-1, ids[..., None]).squeeze(-1), drawn, ids)
        sound = (_control_score(job, proposal) >= least) & ~stutters(proposal).any(1)
        ids = torch.where(sound[:, None], proposal, ids)
    return ids


def _margin(job: Job, ids: Tensor, passes: list[Tensor]) -> Tensor:
    """For each row, the narrowest margin that allows CHOICE, or else the widest."""
    margins = torch.linspace(0, job.settings.swap, MARGINS, device=ids.device)
    entropy = margins.new_zeros(len(ids), MARGINS)
    for hidden in passes:
        shortfalls = _shortfalls(job, ids, hidden)
        options = torch.stack([(shortfalls <= margin).sum(-1) for margin in margins], -1)
        swappable = hidden[..., None] & (shortfalls.gather(-1, ids[..., None]) <= margins)
        entropy += (options.log() * swappable).sum(1)
    return margins[(entropy < CHOICE).sum(1).clamp(max=MARGINS - 1)]


def _shortfalls(job: Job, ids: Tensor, hidden: Tensor) -> Tensor:
    """How far each word is from the best at each hidden slot. Grammar words count as farther."""
    latents = hide(job.denoiser, ids, hidden, job.mask)
    logits = job.predict(latents, ids.masked_fill(hidden, OPEN)).logits
    logits[..., : len(MARKS)] = FORBIDDEN
    reach = content(job.denoiser.log_unigram).clamp(min=1e-6)
    return (logits.amax(-1, keepdim=True) - logits) / reach[ids, None].minimum(reach)


def _control_score(job: Job, ids: Tensor) -> Tensor:
    return job.steering.log_prob(job.finished(ids), scaled=False).sum(1)
