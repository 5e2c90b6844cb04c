"""The masked baseline: prompted as well, but able to write only what the automaton accepts.

Its n candidates are a beam. A step keeps the continuations with the highest

    log p(pieces) - REPEAT · repeats + FORESIGHT · log outlook + NOISE · Gumbel,

so a start that suits the required words badly gives way to a better one.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from ctrlgen import DiffusionLM
from ctrlgen.eval.baselines.lookahead import Lookahead, Place
from ctrlgen.eval.baselines.pretrained import Draft, Pretrained, Prompt
from ctrlgen.eval.benchmarks.collie_controls import Sentence
from ctrlgen.eval.goals import Target
from ctrlgen.eval.methods.instructed import instructed
from ctrlgen.sampling.plan import Plan

FORESIGHT = 0.5  # below 1, since the prompt already makes the required words likelier
# Nats, for each pair of pieces that comes again. Without it, a beam loops or copies an example.
REPEAT = 4.0
NOISE = 1.0  # without it, similar requests all get the same sentence
FORKS = 8  # continuations of one candidate that a step considers


class Candidate(NamedTuple):
    pieces: tuple[int, ...]
    place: Place
    score: float  # log p, less the cost of its repeats


def masked(model: Pretrained, prompt: Prompt, plan: Plan, n: int, seed: int) -> list[Draft]:
    """Up to n texts that the plan's automaton accepts, and at least one."""
    rng, log_probs = np.random.default_rng(seed), model.start(prompt)
    guide = Lookahead(plan, model.tokenizer, log_probs.shape[1])
    shown = [model.tokenizer.encode(f" {answer}") for _, answer in prompt.examples]
    shown_pairs = {pair for pieces in shown for pair in pairwise(pieces)}
    beam, drafts = [Candidate((), guide.start, 0.0)], list[Draft]()
    while beam:
        scores = log_probs.numpy() + np.array([[one.score] for one in beam], np.float32)
        for row, (pieces, _, _) in zip(scores, beam, strict=True):
            seen = shown_pairs.union(pairwise(pieces))
            row[[second for first, second in seen if (first,) == pieces[-1:]]] -= REPEAT
        outlooks = np.stack([guide.outlook(one.place) for one in beam])
        forks = min(max(FORKS, n // len(beam)), scores.shape[1])
        top = torch.from_numpy(scores + FORESIGHT * outlooks).topk(forks)
        merits = top.values.numpy() + NOISE * rng.gumbel(size=top.values.shape)
        kept = np.argsort(-merits, axis=None)[: min(n - len(drafts), np.isfinite(merits).sum())]

        going, parents = [], []
        for parent, fork in zip(*np.divmod(kept, forks), strict=True):
            piece, (pieces, place, _) = int(top.indices[parent, fork]), beam[parent]
            one = Candidate((*pieces, piece), guide.advance(place, piece), scores[parent, piece])
            if (text := guide.finished(one.place)) is None:
                going.append(one)
                parents.append(int(parent))
            else:
                drafts.append(Draft(text, float(one.score) / len(one.pieces)))
        if beam := going:
            log_probs = model.extend(parents, [one.pieces[-1] for one in beam])
    return drafts


def _answer(
    model: Pretrained, prompt: Prompt, target: Target, lm: DiffusionLM, n: int, seed: int
) -> str:
    """The likeliest draft. It is always held to one whole sentence."""
    whole = any(isinstance(control, Sentence) for control in target.request)
    plan = lm.plan(target.request if whole else [*target.request, Sentence()])
    return max(masked(model, prompt, plan, n, seed), key=lambda draft: draft.likelihood).text


MASKED = instructed("masked", _answer)
