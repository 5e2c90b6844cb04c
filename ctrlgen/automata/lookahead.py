"""Lookahead for constrained decoding: how likely the writer's text is to end up accepted.

The automata read words, but the writer produces subword tokens, which are called pieces here.

With u a distribution over words, β_k(s) is the chance that k random words take an automaton from
state s to acceptance. The automata are tied together only by the length that is left:

    outlook(s) = Σ_k p(k more words) Π_automata β_k(s).

A piece's outlook is the mean over the words that it may begin or continue. (GeLaTo, arXiv
2304.07438, has a hidden Markov model in u's place.) Here u is half the corpus's frequencies and
half those of the writer's unconstrained drafts, so a required word that the writer would use anyway
is not forced in early.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple
from weakref import proxy

import numpy as np

from ctrlgen.automata.language import Language
from ctrlgen.automata.lattice import NEVER, log_sum_exp
from ctrlgen.automata.runs import Run
from ctrlgen.models.state import OPEN
from ctrlgen.text.pieces import Piece, joined
from ctrlgen.text.vocabulary import SPECIALS

FORESIGHT = 0.5  # the outlook's exponent: below 1, since the writer was told the constraints too
STOP = 0.12  # the chance that a text ends after any one word
UNUSUAL_END = 1e-4  # the weight of ending on a word where the drafts end on a full stop
Spell = Callable[[Sequence[str]], list[list[int]]]  # from words to the writer's pieces of each


class Place(NamedTuple):
    """How far a text has come."""

    symbols: tuple[int, ...]  # of its finished words
    entries: np.ndarray  # those that the unfinished word may be
    depth: int = 0  # the pieces of that word so far
    hinted: float = 0.0  # the sum of the finished words' hints


class Lookahead:
    """Scores the writer's next token by the words that it may begin or continue.

    A run is one such word: a symbol, or several that must be written together, as in "9am". Each
    run has two entries, which are its spellings with and without a space before it.
    """

    def __init__(
        self,
        language: Language,
        drafts: Sequence[str],
        spell: Spell,
        hints: np.ndarray,
    ) -> None:
        """The alphabet must hold the `drafts`. `hints` are (slots, vocabulary), START included."""
        self.alphabet, self.lattice, self.hints = language.alphabet, language.lattice, hints
        spelt = [self.alphabet.spell(draft) for draft in drafts]
        usual, last = _word_shares(language, spelt)
        self.runs, self.spelt = _entries(language, spell)
        self.first = np.array([run[0] for run in self.runs])
        self.read = np.array(self.alphabet.read(self.first.tolist()))
        self.shares, ends = usual[self.first], [run[-1] for run in self.runs]
        self.ending = np.log((last[ends] / usual[ends]).clip(max=1))
        self.tied = [i for i, run in enumerate(self.runs) if len(run) > 1]

        masses = [
            np.bincount(self.lattice.classes[:-1], u, self.lattice.count) for u in (usual, last)
        ]
        with np.errstate(divide="ignore"):
            rows = np.log(masses)[[0] * (language.room - 1) + [1]]
        self.beta = self.lattice.messages([OPEN] * language.room, rows)[::-1]
        self.start = self._opening(())
        # A cycle of references would keep tens of megabytes until Python's rare full collection.
        self._chances = lru_cache(64)(partial(Lookahead._log_chances, proxy(self)))

    def outlook(self, place: Place, pieces: int) -> np.ndarray:
        """For each piece that could come next, with the hints of the text so far."""
        outlook = np.full(pieces, -np.inf)
        for origin in filter(None, (self._closed(place) if place.depth else None, place)):
            possible, chances = self._onward(origin)
            outlook[possible] = chances + origin.hinted
        return outlook

    def advance(self, place: Place, piece: int) -> Place:
        """A piece continues the word if it can, and else begins the next."""
        if place.depth and piece not in self._onward(place)[0]:
            place = self._closed(place) or place
        entries = place.entries[self.spelt[place.depth, place.entries] == piece]
        return place._replace(entries=entries, depth=place.depth + 1)

    def finished(self, place: Place) -> Place | None:
        """With its last word ended, if the automata accept the text then."""
        closed = self._closed(place) if place.depth else None
        return closed if closed and self.lattice.accepts(closed.symbols) else None

    def _closed(self, place: Place) -> Place | None:
        """With the unfinished word ended here, if it is a word and leads on."""
        whole = place.entries[self.spelt[place.depth, place.entries] < 0] % len(self.runs)
        chances = self._chances(place.symbols)[whole]
        if not len(whole) or chances.max() == -np.inf:
            return None
        # The same letters may be a word of the vocabulary and a typed piece. The typed one is last.
        entry = whole[chances > chances.max() - 1e-6][-1]
        hint = self.hints[len(place.symbols) + 1, self.read[entry]]
        return self._opening(place.symbols + self.runs[entry], place.hinted + hint)

    def _opening(self, symbols: tuple[int, ...], hinted: float = 0.0) -> Place:
        is_bare = not symbols or self.alphabet[symbols[-1]].after is not None
        return Place(symbols, np.arange(len(self.runs)) + is_bare * len(self.runs), 0, hinted)

    def _onward(self, place: Place) -> tuple[np.ndarray, np.ndarray]:
        """The pieces that take the unfinished word toward an accepted text, and their outlooks."""
        entries = place.entries[self.spelt[place.depth, place.entries] >= 0]
        pieces, runs = self.spelt[place.depth, entries], entries % len(self.runs)
        hopes = np.bincount(pieces, self.shares[runs] * np.exp(self._chances(place.symbols)[runs]))
        possible = hopes.nonzero()[0]
        return possible, np.log(hopes[possible] / np.bincount(pieces, self.shares[runs])[possible])

    def _log_chances(self, symbols: tuple[int, ...]) -> np.ndarray:
        """For each run, the tempered outlook once it follows `symbols`, plus its hint."""
        lattice = self.lattice
        tied = [lattice.states_after(symbols + self.runs[i]) for i in self.tied]
        states = np.column_stack([lattice.onward(lattice.states_after(symbols)), *tied])
        columns = lattice.classes[self.first]
        columns[self.tied] = lattice.count + np.arange(len(tied))
        by_length = self.beta[:, states].sum(1) + np.log(STOP)
        by_length += np.log(1 - STOP) * np.arange(len(by_length))[:, None]
        later = log_sum_exp(by_length[1:].T, np.array([len(by_length) - 1]))[:, 0]
        outlook = np.logaddexp(later[columns], by_length[0, columns] + self.ending)
        hints = self.hints[min(len(symbols) + 1, len(self.hints) - 1), self.read]
        return np.where(outlook > NEVER / 2, (FORESIGHT * outlook + hints).clip(min=-500), -np.inf)


def _entries(language: Language, spell: Spell) -> tuple[list[tuple[int, ...]], np.ndarray]:
    """The runs that are not banned, and their spellings: all with a space, and then all without."""
    alphabet = language.alphabet
    model_words, _ = alphabet.runs()
    runs: list[tuple[int, ...]] = [(i,) for i in range(len(SPECIALS), len(alphabet.vocabulary))]
    for piece in (piece for piece in alphabet.typed if not piece.continues):
        tied = [piece]
        while tied[-1].tied_to:
            tied.append(tied[-1].tied_to)
        runs.append(tuple(alphabet.symbols(tied)))
    own = [[alphabet[symbol] for symbol in run] for run in runs[len(model_words.pieces) :]]
    parts = _model_spellings(model_words, spell), _spellings(own, spell)
    depth = max(map(len, parts))
    padded = [np.pad(p, ((0, depth - len(p)), (0, 0), (0, 0)), constant_values=-1) for p in parts]
    kept = np.flatnonzero(~language.lattice.banned[[run[0] for run in runs]])
    spelt = np.concatenate(padded, 2).take(kept, 2).reshape(depth, -1)
    return [runs[i] for i in kept.tolist()], spelt


@lru_cache(maxsize=2)
def _model_spellings(words: Run, spell: Spell) -> np.ndarray:
    return _spellings([[piece] for piece in words.pieces], spell)


def _spellings(runs: Sequence[Sequence[Piece]], spell: Spell) -> np.ndarray:
    """The writer's pieces, (depth, with a space or without, runs). Each ends in at least one -1."""
    bare = [*map(joined, runs)]
    spelt = spell([run[0].before + text for run, text in zip(runs, bare, strict=True)] + bare)
    lengths = np.fromiter(map(len, spelt), int)
    table = np.full((len(spelt), lengths.max(initial=0) + 1), -1)
    table[np.arange(table.shape[1]) < lengths[:, None]] = [p for one in spelt for p in one]
    return table.T.reshape(table.shape[1], 2, len(runs))


def _word_shares(language: Language, drafts: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """u, over the symbols, and the same for a text's last slot."""
    alphabet = language.alphabet
    corpus = np.pad(np.exp(language.log_unigram.astype(float)), (0, len(alphabet.typed)))
    own = np.bincount([symbol for draft in drafts for symbol in draft], minlength=len(alphabet))
    own = own + 0.1 * (np.arange(len(alphabet)) >= len(alphabet.vocabulary))
    usual = (corpus + own / max(own.sum(), 1)) / 2 + 1e-12
    pieces = (piece for run in alphabet.runs() for piece in run.pieces)
    stops = np.array([False] * len(SPECIALS) + [piece.text in (".", "!", "?") for piece in pieces])
    stopped = np.mean([stops[draft[-1]] for draft in drafts]) if drafts else 1.0
    last = usual * (stops * stopped / usual[stops].sum() + max(1 - stopped, UNUSUAL_END))
    return usual, last
