"""A local writer decoding under the automata, by a beam. Each step keeps the highest

    log p(pieces) - REPEAT · repeats + outlook + hints + Gumbel noise,

so an opening that suits the constraints badly gives way to a better one. It may write the
Diffusion-LM's words, and any word of the brief or of its own free drafts.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, starmap
from statistics import median
from typing import NamedTuple

import numpy as np

from ctrlgen.automata.language import Rule
from ctrlgen.automata.lookahead import Lookahead, Place
from ctrlgen.constraints import Automaton, at_most, holds, token_count
from ctrlgen.sampling.plan import Plan
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.meaning.words import FUNCTION_WORDS, words_of
from ctrlgen.writers.rows import Rows
from ctrlgen.writers.writer import Draft

REPEAT = 4.0  # nats for each pair of pieces that comes again, since a beam tends to loop
FORKS = 8  # continuations of one text that a step considers
ABRUPT = -7.0  # a text may not end where its closing mark and its end are less likely than this
# If the beam empties before any text is finished, it backtracks by so many steps, in turn, and
# takes the continuations that it had passed over.
RETREATS = (5, 8, 12)
LEEWAY = 6  # tokens by which a line of a passage may be longer than its drafts
MARGIN = 12.0  # nats. A text that is this much less likely than a finished one is given up
# A writer spells these as one word, and the Diffusion-LM's vocabulary as two.
CONTRACTIONS = "don't doesn't didn't isn't aren't wasn't hasn't haven't can't won't couldn't"


class Partial(NamedTuple):
    pieces: tuple[int, ...]
    place: Place
    repeats: int = 0
    closing: float = 0.0  # the log-probability of its last piece, if that is a mark


class Fork(NamedTuple):
    merit: float
    row: int
    piece: int


def decoded(
    writer: LocalWriter, plan: Plan, drafts: Sequence[str], width: int, seed: int
) -> list[Draft]:
    """Up to `width` texts that the automata accept."""
    brief, rng = plan.brief, np.random.default_rng(seed)
    facts = (value for _, value in brief.facts)
    words = [brief.source, brief.prompt, *facts, *brief.words, *brief.before[-2:]]
    plan = plan.with_texts([*drafts, *words, CONTRACTIONS])
    own = [Rule(plan.control, automaton) for automaton in _own_automata(plan, drafts)]
    language = replace(plan.language, rules=[*plan.language.rules, *own])
    guide, ends = Lookahead(language, drafts, writer.spell, _slot_hints(plan)), writer.ends(brief)

    rows, beam, texts = writer.start(brief), [Partial((), guide.start)], dict[str, float]()
    trail: list[tuple[Rows, list[Partial], list[Fork]]] = []  # each step's forks not taken
    retreats = list(RETREATS)
    while beam or (retreats and trail and not texts):
        if beam:
            floor = max(texts.values(), default=-np.inf) - MARGIN
            forks = sorted(_forks(rows, beam, guide, ends, floor, rng), reverse=True)
        else:
            del trail[max(len(trail) - retreats.pop(0), 1) :]
            rows, beam, forks = trail.pop()
        taken = width - len(texts)
        trail += [(rows, beam, forks[taken:])] * (len(forks) > taken)

        going, parents = [], []
        for _, row, piece in forks[:taken]:
            pieces, place, repeats, _ = beam[row]
            log_prob = float(rows.next_log_probs[row, piece])
            if piece in ends and (ended := guide.finished(place)):
                texts[plan.print(ended.symbols)] = float(rows.log_probs[row]) + log_prob
            else:
                repeats += piece in _repeating(pieces)
                closing = log_prob * (not writer.decode([piece])[-1:].isalnum())
                going.append(
                    Partial((*pieces, piece), guide.advance(place, piece), repeats, closing)
                )
                parents.append(row)
        if beam := going:
            rows = rows.extend(parents, [partial.pieces[-1:] for partial in beam])
    return [*starmap(Draft, texts.items())]


def _own_automata(plan: Plan, drafts: Sequence[str]) -> Iterator[Automaton]:
    """A source's essential words are kept. A word that is asked for comes once, or else the writer
    would use it early, and again where it is due. A line of a passage is not much longer than
    usual, or else it would run on in the hope of a likelier ending.
    """
    if (brief := plan.brief).lines and drafts:
        usual = int(median(len(tokenize(draft)) for draft in drafts))
        yield token_count(1, max(usual, int(plan.length_weights.argmax())) + LEEWAY)
    yield from (holds(map(tokenize, choice)) for choice in brief.keep)
    if brief.instructions.words_once:
        asked = Counter(words_of(" ".join({*brief.words} if brief.lines else brief.words)))
        once = {word for word in map(str.casefold, brief.words) if asked[word] == 1}
        yield from map(_at_most_once, sorted(once - FUNCTION_WORDS))


def _at_most_once(word: str) -> Automaton:
    return at_most(1, lambda token: token.casefold() == word)


def _forks(
    rows: Rows,
    beam: Sequence[Partial],
    guide: Lookahead,
    ends: list[int],
    floor: float,
    rng: np.random.Generator,
) -> Iterator[Fork]:
    """The best few next pieces of each text whose log-probability is above the `floor`."""
    for row, (pieces, place, repeats, closing) in enumerate(beam):
        following, so_far = rows.next_log_probs[row].numpy(), float(rows.log_probs[row])
        if so_far < floor:
            continue
        merits = guide.outlook(place, len(following))
        ended = closing + following[ends].max() > ABRUPT and guide.finished(place)
        merits[ends] = ended.hinted if ended else -np.inf
        merits[_repeating(pieces)] -= REPEAT
        merits += following + (so_far - REPEAT * repeats)
        possible = np.flatnonzero(merits > -np.inf)
        for piece in possible[np.argsort(-merits[possible])[:FORKS]].tolist():
            yield Fork(merits[piece] + rng.gumbel(), row, piece)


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
