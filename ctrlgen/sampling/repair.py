"""Repair: redraw the worst words and their neighbours, and keep the result if it scores higher."""

import torch
from torch import Tensor

from ctrlgen.sampling.chain import close, reverse_chain
from ctrlgen.sampling.job import Job
from ctrlgen.sampling.scoring import slot_scores
from ctrlgen.state import OPEN

WOUNDS = 2  # places redrawn in a round
JITTER = 2.0  # nats of chance in choosing them, so that a stubborn word does not take every round
WIDEST = 3  # neighbours redrawn on each side, at most
STEPS = 8


def repair(job: Job, ids: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """One round. Takes and returns word ids with their `slot_scores`."""
    worst = _worst(job, scores)
    proposal = close(reverse_chain(job, ids.masked_fill(worst, OPEN), worst, STEPS))
    proposed = slot_scores(job, proposal)
    better = proposed.sum(1, keepdim=True) > scores.sum(1, keepdim=True)
    return torch.where(better, proposal, ids), torch.where(better, proposed, scores)


def _worst(job: Job, scores: Tensor) -> Tensor:
    """The slots to redraw."""
    slots = scores.shape[1]
    badness = (JITTER * job.streams.uniform(slots) - scores).masked_fill(~job.mask, -torch.inf)
    centres = badness.topk(WOUNDS, dim=1).indices[..., None]
    left, right = (1 + job.streams.uniform(2, WOUNDS, 1) * WIDEST).long().unbind(1)
    slot = torch.arange(slots, device=scores.device)
    return ((centres - left <= slot) & (slot <= centres + right)).any(1) & job.editable
