"""Automata: how a control says exactly which texts it accepts."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ctrlgen.text.layout import Template
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.words import DASHES, words_and_marks

Phrase = tuple[str, ...]
_FOUND, _DASH = "found", "a dash"
_ONE, _MAYBE, _MANY = range(1, 4)  # in a template: any token, at most one, and any number


@dataclass(frozen=True)
class Automaton:
    """Reads a text's tokens one by one. States and kinds are any hashable values but None."""

    start: Hashable
    # From a state and a token's kind to the next state, or to None to reject the text.
    step: Callable[[Any, Any], Hashable | None]
    final: Callable[[Any], bool] = lambda state: True
    # All that `step` needs to know of a token. The fewer kinds, the faster the sampler.
    kind: Callable[[str], Hashable] = str
    # Where the steps are only near the rule, and so only guide the sampler: the rule itself.
    judge: Callable[[str], bool] | None = None

    def symbols(self, text: str) -> Iterable[str]:
        return tokenize(text)

    def read(self, text: str, state: Hashable) -> Hashable | None:
        """The state that this text leads to."""
        for symbol in self.symbols(text):
            if (state := self.step(state, self.kind(symbol))) is None:
                return None
        return state

    def accepts(self, text: str) -> bool:
        if self.judge:
            return self.judge(text)
        return (state := self.read(text, self.start)) is not None and self.final(state)


class Printed(Automaton):
    """Reads the printed text's characters, spaces included, in place of its tokens."""

    def symbols(self, text: str) -> Iterable[str]:
        return text


class Worded(Automaton):
    """Reads the words and marks that a reader sees, in lower case, in place of tokens."""

    def symbols(self, text: str) -> Iterable[str]:
        return words_and_marks(text)


def every_token(allowed: Callable[[str], bool]) -> Automaton:
    """Each token, punctuation marks too, passes a test."""
    return Automaton((), lambda state, fine: state if fine else None, kind=allowed)


def at_most(most: int, counts: Callable[[str], bool]) -> Automaton:
    """No more than `most` of the tokens that count."""
    return Automaton(0, lambda seen, one: seen + one if seen + one <= most else None, kind=counts)


def token_count(shortest: int, longest: int | None) -> Automaton:
    def step(count: int, _: bool) -> int | None:
        return (
            min(count + 1, shortest) if longest is None else count + 1 if count < longest else None
        )

    return Automaton(0, step, lambda count: count >= shortest, kind=bool)


def fits(template: Template, split: Callable[[str], Iterable[Any]] = tokenize) -> Automaton:
    """The given pieces, with words in the gaps. A state is the places that the text may be at."""
    cells: list[Any] = []
    for item in template:
        if isinstance(item, str):
            cells += split(item)
        else:
            cells += [_ONE] * item.shortest
            cells += [_MANY] if item.longest is None else [_MAYBE] * (item.longest - item.shortest)
    given, end = set(cells), len(cells)

    def onward(place: int) -> Iterator[int]:
        yield place
        while place < end and cells[place] in (_MAYBE, _MANY):
            yield (place := place + 1)

    def step(places: frozenset[int], token: str) -> frozenset[int] | None:
        taking = (i for i in places if i < end and cells[i] in (token, _ONE, _MAYBE, _MANY))
        after = [j for i in taking for j in onward(i + (cells[i] != _MANY))]
        # A gap of any length can take whatever the places before it could.
        last_gap = max((j for j in after if j < end and cells[j] == _MANY), default=0)
        return frozenset(j for j in after if j >= last_gap) or None

    start = frozenset(onward(0))
    return Automaton(start, step, lambda at: end in at, lambda token: token in given and token)


def holds(phrases: Iterable[Sequence[str]], fold: Callable[[str], str] = str.casefold) -> Automaton:
    """One of these runs of tokens appears; by default, in any letter case."""
    search = _Search(tuple(map(fold, phrase)) for phrase in phrases)

    def step(seen: Phrase | str, word: str) -> Phrase | str:
        return _FOUND if isinstance(seen, str) else search.step(seen, word)

    return Automaton((), step, lambda seen: seen == _FOUND, lambda t: search.known(fold(t)))


class Avoids(Worded):
    """None of these runs appears, in any letter case, with spaces or dashes between its words."""

    phrases: list[Sequence[str]]

    def __init__(self, phrases: Iterable[Sequence[str]]) -> None:
        self.phrases = list(phrases)  # the sampler unites those of all controls in one automaton
        read = (words_and_marks(" ".join(phrase)) for phrase in self.phrases)
        search = self._search = _Search(tuple(w for w in p if w not in DASHES) or p for p in read)

        def step(seen: Phrase, word: str) -> Phrase | str | None:
            after = seen if word == _DASH else search.step(seen, word)
            return None if after == _FOUND else after

        super().__init__((), step, kind=lambda word: search.known(word) or _DASH * (word in DASHES))

    def accepts(self, text: str) -> bool:
        return self._search.words.isdisjoint(words_and_marks(text)) or super().accepts(text)


class _Search:
    """Looks for many phrases at once. Its state is the longest beginning of one just read."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self.phrases = set(phrases)
        self.words = {word for phrase in self.phrases for word in phrase}
        self.beginnings = {phrase[:n] for phrase in self.phrases for n in range(len(phrase))} | {()}
        # Phrases of one word all act alike, so this one stands for them.
        self.single = min((phrase[0] for phrase in self.phrases if len(phrase) == 1), default="")

    def known(self, word: str) -> str:
        return self.single if (word,) in self.phrases else word if word in self.words else ""

    def step(self, seen: Phrase, word: str) -> Phrase | str:
        tails = [(*seen, word)[i:] for i in range(len(seen) + 2)]
        found = not self.phrases.isdisjoint(tails)
        return _FOUND if found else next(tail for tail in tails if tail in self.beginnings)
