"""The mix of per-slot noise levels that denoisers and their classifiers train on.

Each pattern is a state that some sampler visits:

    level     every slot at one step                       the plain reverse chain
    scatter   a random subset clean                        pinned words, scoring, reveal
    gaps      clean but for up to three stretches          infilling, repair
    blocks    clean prefix, one block, then pure noise     blockwise decoding
    sentence  clean but for most of one sentence, masked   unmasking a gap in a story
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ctrlgen.models.denoiser import Latents
from ctrlgen.models.schedule import Schedule
from ctrlgen.text.vocabulary import END, PAD
from ctrlgen.training.batches import Batch


class Levels(NamedTuple):
    shares: tuple[float, float, float, float] = (0.54, 0.22, 0.16, 0.08)  # of the first four
    # t/T is drawn as u to this power. Words are all but settled below 0.3: little to learn there.
    power: float = 0.6
    masked: float = 0.6  # the share of scattered rows whose noisy slots are pure noise
    sentence: float = 0.0  # the share of rows that take the last pattern instead
    stops: tuple[int, ...] = ()  # the ids that end a sentence


USUAL = Levels()


def noisy_latents(batch: Batch, table: Tensor, schedule: Schedule, mix: Levels = USUAL) -> Latents:
    """The batch, embedded and noised to freshly drawn levels."""
    t = draw_levels(batch, schedule.steps, mix)
    x_0 = torch.nn.functional.embedding(batch.ids, table)
    return Latents(schedule.diffuse(x_0, t, torch.randn_like(x_0)), t, batch.mask)


def draw_levels(batch: Batch, steps: int, mix: Levels = USUAL) -> Tensor:
    """A step for every slot, (batch, slots). START is always clean."""
    rows, slots = batch.ids.shape
    device = batch.ids.device

    def uniform(*shape: int) -> Tensor:
        return torch.rand(rows, *shape, device=device)

    slot = torch.arange(slots, device=device)
    tail = (batch.ids == END) | (batch.ids == PAD)
    length = (~tail).sum(1, keepdim=True)
    stratified = (torch.randperm(rows, device=device)[:, None] + uniform(1)) / rows
    t = (stratified**mix.power * steps).ceil().clamp(min=1).long().expand(rows, slots)

    masked_or_t = torch.where(uniform(1) < mix.masked, steps, t)
    scatter = torch.where(uniform(slots) < 0.1 + 0.9 * uniform(1), masked_or_t, 0)

    centre, radius = uniform(3, 1) * length[..., None], 1 + uniform(3, 1) * length[..., None] / 4
    used = uniform(3, 1) < torch.tensor([[1.0], [0.6], [0.3]], device=device)
    gaps = torch.where((((slot - centre).abs() < radius) & used).any(1), t, 0)

    first = uniform(1) * length
    blocks = torch.where(slot < first, 0, torch.where(slot < first + 1 + 12 * uniform(1), t, steps))

    shares = torch.tensor(mix.shares, device=device)
    pattern = torch.multinomial(shares, rows, replacement=True)
    levels = torch.stack([t, scatter, gaps, blocks])[pattern, torch.arange(rows, device=device)]

    if mix.sentence:
        stop = torch.isin(batch.ids, batch.ids.new_tensor(mix.stops)).long()
        number = stop.cumsum(1) - stop
        middle = number.gather(1, ((0.25 + uniform(1) / 2) * length).long())
        hidden = (number == middle) & ~tail & (uniform(slots) < uniform(1).sqrt())
        levels = torch.where(uniform(1) < mix.sentence, hidden * steps, levels)

    # A sampler that knows the length pins END, and then has no use for padding.
    fits = (tail & batch.mask).sum(1, keepdim=True) == 1
    pinned_end = tail & (uniform(1) < torch.where(fits, 0.85, 0.15))
    return levels.masked_fill(pinned_end | (slot == 0) | ~batch.mask, 0)
