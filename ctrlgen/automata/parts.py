"""Automata across the parts of a text: one that goes on from the text so far, and one that starts
anew at each sentence.
"""

from collections.abc import Callable, Hashable

from ctrlgen.automata.typography import OverPieces
from ctrlgen.constraints import Automaton, Printed, Worded
from ctrlgen.errors import InputError
from ctrlgen.text.outline import EACH, LAST

STOPS = frozenset(".!?")
# How many sentences have ended, the inner state, and whether a stop has just been read.
Place = tuple[int, Hashable | None, bool]


def resumed(automaton: Automaton, before: str, after: str, ends: bool) -> Automaton:
    """Accepts what may stand between two texts. Unless the text `ends` there, more may follow."""
    if isinstance(automaton, OverPieces):
        return automaton
    if (start := automaton.read(before, automaton.start)) is None:
        raise InputError("the text before it breaks this control.")

    def final(state: Hashable) -> bool:
        end = automaton.read(after, state)
        return end is not None and (not ends or automaton.final(end))

    return _reader(automaton)(start, automaton.step, final, automaton.kind)


def by_sentence(inner: Automaton, position: int, judge: Callable[[str], bool]) -> Automaton:
    """An automaton that applies `inner` to the sentence at `position`, or to EACH or the LAST.

    It takes any ".", "!" or "?" for the end of a sentence, which is only approximate. So `judge`
    decides whether a finished text is accepted.
    """
    if isinstance(inner, OverPieces):
        return inner
    opener = str.isspace if isinstance(inner, Printed) else lambda word: word[0].isalnum()

    def kind(symbol: str) -> tuple[Hashable, bool, bool, bool]:
        return inner.kind(symbol), symbol in STOPS, opener(symbol), symbol.isalnum()

    def is_met(state: Hashable | None) -> bool:
        return state is not None and inner.final(state)

    def step(place: Place, symbol: tuple[Hashable, bool, bool, bool]) -> Place | None:
        (ended, state, stopped), (own, is_stop, opens, is_word) = place, symbol
        if stopped and opens:
            if position in (EACH, ended + 1) and not is_met(state):
                return None
            ended, state, stopped = ended + (ended < position), inner.start, False
            if isinstance(inner, Printed):
                return ended, state, stopped
        if position in (EACH, LAST, ended + 1) and state is not None:
            state = inner.step(state, own)
        if state is None and position != LAST:
            return None
        return ended, state, is_stop or (stopped and not is_word)

    def final(place: Place) -> bool:
        ended, state, _ = place
        return 0 < position <= ended or (position <= ended + 1 and is_met(state))

    return _reader(inner)((0, inner.start, False), step, final, kind, judge)


def _reader(automaton: Automaton) -> type[Automaton]:
    """The class that reads the same symbols."""
    return next(kind for kind in (Printed, Worded, Automaton) if isinstance(automaton, kind))
