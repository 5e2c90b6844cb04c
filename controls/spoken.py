"""What the controls of sound have in common: they read a text by `text/pronunciation.py`."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from ctrlgen import Bundle, Control
from ctrlgen.constraints import Automaton, Worded
from ctrlgen.control import Verdict
from ctrlgen.text.pronunciation import pronunciations, said, spoken_words
from ctrlgen.text.splitting import CLITICS
from ctrlgen.text.tokens import text_of
from ctrlgen.text.words import words_and_marks

PAUSES = frozenset(",;:.!?")
NOT = "n't"  # adds a syllable, except to these. The other contractions are taken to add none
ABSORB_NOT = frozenset(["do", "ca", "wo", "ai"])
Sound = tuple[tuple[str, ...], bool, bool]  # a word's stresses, and whether it is or absorbs NOT


class Spoken(Control):
    """Words that the dictionary lacks are written only if the request gives them."""

    purpose = "Verse and reading level"

    def holds(self, text: str) -> bool:
        raise NotImplementedError

    def guides(self) -> Iterable[Automaton]:
        """Automata that lead the sampler to texts of which it holds."""
        return ()

    def estimates(self, text: str) -> bool:
        return not all(word.is_known for word in spoken_words(text))

    def check(self, tokens: Sequence[str]) -> bool:
        return self.holds(text_of(tokens))

    def verdict(self, text: str) -> Verdict:
        return Verdict(self.spec, self.holds(text), not self.estimates(text), self.measure(text))

    def setup(self, bundle: Bundle) -> None:
        self.bundle = bundle

    def constraint(self) -> Iterable[Automaton]:
        given = " ".join([*self.bundle.named_words, *self.bundle.wanted_words])
        return [_known_or(given), *self.guides()]


def by_stresses(
    start: Hashable,
    say: Callable[[Any, tuple[str, ...], bool], Hashable | None],
    final: Callable[[Any], bool],
    judge: Callable[[str], bool],
    read: Callable[[tuple[str, ...]], tuple[str, ...]],
) -> Automaton:
    """`say` takes a state, what `read` keeps of a word's stresses, and whether it opens a word."""

    def kind(word: str) -> Sound:
        is_silent = not word[0].isalnum() or word in CLITICS
        stresses = ("0",) if word == NOT else () if is_silent else said(word).stresses
        return stresses and read(stresses), word == NOT, word in ABSORB_NOT

    def step(state: tuple[Hashable, bool], sound: Sound) -> tuple[Hashable, bool] | None:
        (inner, absorbing), (stresses, is_not, absorbs) = state, sound
        if stresses and not (is_not and absorbing):
            inner = say(inner, stresses, not is_not)
        return None if inner is None else (inner, absorbs)

    return Worded((start, False), step, lambda state: final(state[0]), kind, judge)


def _known_or(given: str) -> Automaton:
    """Its state is the contractions that may come next."""
    own, spelt = set(words_and_marks(given)), {word.spelling for word in spoken_words(given)}

    def kind(word: str) -> str | frozenset[str] | None:
        if word in CLITICS:
            return word
        if word in own:
            return _contractions(word) | own.intersection(CLITICS)
        return _contractions(word) if word in PAUSES or _is_word(word) else None

    def step(allowed: frozenset[str], kind: str | frozenset[str] | None) -> frozenset[str] | None:
        return (frozenset() if kind in allowed else None) if isinstance(kind, str) else kind

    def judge(text: str) -> bool:
        unknown = (word.spelling for word in spoken_words(text) if not word.is_known)
        return all(word in spelt or own.issuperset(words_and_marks(word)) for word in unknown)

    return Worded(frozenset(), step, kind=kind, judge=judge)


def _is_word(word: str) -> bool:
    return word.isalpha() and said(word).is_known


@lru_cache(maxsize=1 << 16)
def _contractions(word: str) -> frozenset[str]:
    """Those that the dictionary has, with as many syllables as `by_stresses` counts."""

    def agrees(clitic: str) -> bool:
        added = clitic == NOT and word not in ABSORB_NOT
        return len(said(word + clitic).stresses[0]) == len(said(word).stresses[0]) + added

    return frozenset(c for c in CLITICS if pronunciations(word + c) and agrees(c))
