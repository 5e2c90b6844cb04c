"""Swapping words wherever the model finds several about as good.

Selection and repair climb toward the likeliest sentence, so under a tight control they end on the
same name, the same cuisine and the same verb. Grammar gains nothing by that. This one sweep hides
each word again, and draws evenly among the content words that come close to the best.
"""

import torch
from torch import Tensor

from ctrlgen.sampling.job import FORBIDDEN, Job
from ctrlgen.sampling.scoring import PASSES, hide, stutters
from ctrlgen.sampling.taste import content
from ctrlgen.state import OPEN
from ctrlgen.text.vocabulary import MARKS

CONTROL_SLACK = 1.0  # of a text's score, which the controls may lose to the sweep


def swap(job: Job, ids: Tensor) -> Tensor:
    """Every pass swaps some of the words, and is undone in rows where the controls suffer."""
    words = job.editable & (ids >= len(MARKS))
    turn = torch.arange(ids.shape[1], device=ids.device) % PASSES
    least = _control_score(job, ids) - CONTROL_SLACK
    for number in range(PASSES):
        proposal = _redrawn(job, ids, words & (turn == number))
        sound = (_control_score(job, proposal) >= least) & ~stutters(proposal).any(1)
        ids = torch.where(sound[:, None], proposal, ids)
    return ids


def _redrawn(job: Job, ids: Tensor, hidden: Tensor) -> Tensor:
    """A word that is not itself close to the best is there for a reason, and stays."""
    latents = hide(job.denoiser, ids, hidden, job.mask)
    logits = job.predict(latents, ids.masked_fill(hidden, OPEN)).logits
    logits[..., : len(MARKS)] = FORBIDDEN
    reach = content(job.denoiser.log_unigram)
    margin = job.settings.swap * reach[ids, None].minimum(reach)
    close = logits >= logits.amax(-1, keepdim=True) - margin
    drawn = job.streams.categorical(close.float().log(), temperature=1)
    return torch.where(hidden & close.gather(-1, ids[..., None]).squeeze(-1), drawn, ids)


def _control_score(job: Job, ids: Tensor) -> Tensor:
    return job.steering.log_prob(job.finished(ids), scaled=False).sum(1)
