"""The sampler: propose, score and keep, until a text is good enough or the budget is spent."""

from collections.abc import Sequence
from itertools import zip_longest

import torch

from ctrlgen.sampling.draft import draft
from ctrlgen.sampling.edits import repairs
from ctrlgen.sampling.given import fitted_texts, given_texts
from ctrlgen.sampling.noise import from_noise
from ctrlgen.sampling.sample import Sample, StepCallback
from ctrlgen.sampling.score import score
from ctrlgen.sampling.search import Draw, Proposer, Search
from ctrlgen.sampling.watch import watcher
from ctrlgen.sampling.writer import by_writer

PROPOSERS: Sequence[Proposer] = (given_texts, by_writer, fitted_texts, from_noise, repairs)


@torch.no_grad()
def sample(draws: Sequence[Draw], on_step: StepCallback | None = None) -> list[Sample]:
    """A sample for each draw, in order. Their searches advance together, to share batches."""
    searches = [Search(draw) for draw in draws]
    for propose in PROPOSERS:
        going = [search for search in searches if not search.is_over]
        for waves in zip_longest(*map(propose, going), fillvalue=()):
            owners = [search for search, wave in zip(going, waves, strict=True) for _ in wave]
            written = draft([candidate for wave in waves for candidate in wave], watcher(on_step))
            for search, scored in zip(owners, score(written), strict=True):
                search.pool.append(scored)
    return [search.sample() for search in searches]
