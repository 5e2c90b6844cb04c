"""A local writer decoding under the automata, by a beam. Each step keeps the highest

    log p(pieces) - REPEAT · repeats + outlook + hints + Gumbel noise,

so an opening that suits the constraints badly gives way to a better one. It may write the
Diffusion-LM's words, and any word of the brief or of its own free drafts.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ctrlgen.automata.language import Rule
from ctrlgen.automata.lookahead import Lookahead, Place
from ctrlgen.constraints import holds
from ctrlgen.sampling.plan import Plan
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.local import LocalWriter

REPEAT = 4.0  # nats for each pair of pieces that comes again, since a beam tends to loop
FORKS = 8  # continuations of one text that a step considers
# A writer spells these as one word, and the Diffusion-LM's vocabulary as two.
CONTRACTIONS = "don't doesn't didn't isn't aren't wasn't hasn't haven't can't won't couldn't"


class Partial(NamedTuple):
    pieces: tuple[int, ...]
    place: Place
    repeats: int = 0


def decoded(
    writer: LocalWriter, plan: Plan, drafts: Sequence[str], width: int, seed: int
) -> list[str]:
    """Up to `width` texts that the automata accept."""
    brief, rng = plan.brief, np.random.default_rng(seed)
    words = [
        brief.source,
        brief.prompt,
        *(value for _, value in brief.facts),
        *brief.words,
        *brief.before[-2:],
    ]
    plan = plan.with_texts([*drafts, *words, CONTRACTIONS])
    kept = [Rule(plan.control, holds(map(tokenize, choice))) for choice in brief.keep]
    language = replace(plan.language, rules=[*plan.language.rules, *kept])
    guide = Lookahead(language, drafts, writer.spell, _slot_hints(plan))
    rows, beam, texts = writer.start(brief), [Partial((), guide.start)], list[str]()
    ends = writer.ends(brief)
    while beam:
        log_probs = (rows.next_log_probs + rows.log_probs[:, None]).numpy()
        forks: list[tuple[float, int, int]] = []
        for row, (pieces, place, repeats) in enumerate(beam):
            merits = guide.outlook(place, log_probs.shape[1])
            ended = guide.finished(place)
            merits[ends] = ended.hinted if ended else -np.inf
            merits[_repeating(pieces)] -= REPEAT
            merits += log_probs[row] - REPEAT * repeats
            best = np.argpartition(-merits, FORKS)[:FORKS]
            forks += [(merits[i] + rng.gumbel(), row, int(i)) for i in best if merits[i] > -np.inf]

        going, parents = [], []
        for _, row, piece in sorted(forks, reverse=True)[: width - len(texts)]:
            pieces, place, repeats = beam[row]
            if piece in ends and (ended := guide.finished(place)):
                texts.append(plan.print(ended.symbols))
            else:
                repeats += piece in _repeating(pieces)
                going.append(Partial((*pieces, piece), guide.advance(place, piece), repeats))
                parents.append(row)
        if beam := going:
            rows = rows.extend(parents, [partial.pieces[-1:] for partial in beam])
    return texts


def _repeating(pieces: tuple[int, ...]) -> list[int]:
    """The pieces that have followed the last one before."""
    return [second for first, second in pairwise(pieces) if first == pieces[-1]]


def _slot_hints(plan: Plan) -> np.ndarray:
    """What the guiding controls say of each word at each slot, such as its chance of a tag."""
    shape = plan.language.room + 2, len(plan.bundle.vocabulary)
    total = np.zeros(shape, np.float32)
    for bound in plan.guides:
        if (hints := bound.hints(*shape)).ndim == 2:
            total += bound.control.weight * hints.cpu().numpy()
    return total
