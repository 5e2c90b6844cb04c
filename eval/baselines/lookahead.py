"""A request's own automaton over words, as a guide to a model that writes pieces of words.

With u the words' frequencies, the chance that random words finish a text within k more is

    β_0(s) = [s is final],        β_k(s) = [s is final] + Σ_w u(w) β_{k-1}(δ(s, w)).

A piece's outlook is the mean of β after the words that it may begin or continue. That is 0 just
where no accepted text is left, so there are no dead ends. (GeLaTo, arXiv 2304.07438, has a hidden
Markov model in u's place.)
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ctrlgen.automata.lattice import FIRST
from ctrlgen.sampling.plan import Plan
from ctrlgen.text.splitting import CLITICS
from ctrlgen.text.vocabulary import MARKS

ATTACHED = frozenset([*",;:.?!", *CLITICS])
# The model knows "don't" as "don" and "'t", so these and their "n't" are spelt as one entry.
_AUXILIARIES = "do does did is are was were has have had ca wo could would should"
NEGATED = _AUXILIARIES.split()


class Place(NamedTuple):
    """How far a text has come."""

    words: tuple[int, ...]  # the finished ones
    state: int  # the automaton's, after them
    entries: np.ndarray  # those that the unfinished word may be
    depth: int  # its pieces so far


class Lookahead:
    def __init__(self, plan: Plan, tokenizer: Any, pieces: int) -> None:
        lattice, vocabulary = plan.lattice, plan.bundle.vocabulary
        self.plan, self.pieces = plan, pieces
        usable = [i for i in np.flatnonzero(~lattice.banned).tolist() if i >= len(MARKS)]
        self.words: list[tuple[int, ...]] = [(i,) for i in usable]
        texts = [" " * (vocabulary[i] not in ATTACHED) + vocabulary[i] for i in usable]
        shares = plan.bundle.denoiser.log_unigram.cpu().double().exp().numpy()
        self.shares = shares[usable] / shares[usable].sum()
        self.classes, self.moves = lattice.classes[usable], lattice.moves

        masses = np.bincount(self.classes, self.shares, len(self.moves))
        self.beta = [lattice.final.astype(float)]
        for _ in range(plan.room):
            self.beta.append(np.maximum(lattice.final, masses @ self.beta[-1].take(self.moves)))

        hosts = [word for word in NEGATED if word in vocabulary and "n't" in vocabulary]
        pairs = [tuple(vocabulary.encode([host, "n't"])) for host in hosts]
        both = [self.moves[b][self.moves[a]] for a, b in (lattice.classes[[*p]] for p in pairs)]
        self.words += pairs
        self.shares = np.append(self.shares, [shares[[*pair]].prod() for pair in pairs])
        self.classes = np.append(self.classes, len(self.moves) + np.arange(len(pairs)))
        self.moves = np.vstack([self.moves, *both])
        self.sizes = np.array([len(words) for words in self.words])
        self.spelt = _spelt(tokenizer, texts + [f" {host}n't" for host in hosts])
        self.start = Place((), FIRST, np.arange(len(self.words)), 0)
        self._opening = lru_cache(256)(self._opening_outlook)

    def outlook(self, place: Place) -> np.ndarray:
        """log E[β] after each piece that could come next, (pieces,)."""
        after = self._closed(place)
        nothing = np.full(self.pieces, -np.inf, np.float32)
        outlook = self._opening(after.state, len(after.words)).copy() if after else nothing
        if place.depth:
            pieces, chances = self._onward(place)
            outlook[pieces] = chances
        return outlook

    def advance(self, place: Place, piece: int) -> Place:
        """A piece continues the word if it can, and else begins the next."""
        if not place.depth or piece not in self._onward(place)[0]:
            place = self._closed(place) or place
        entries = place.entries[self.spelt[place.depth, place.entries] == piece]
        return place._replace(entries=entries, depth=place.depth + 1)

    def finished(self, place: Place) -> str | None:
        after = self._closed(place)
        return self.plan.print(after.words) if after and self.beta[0][after.state] else None

    def _closed(self, place: Place) -> Place | None:
        """With the unfinished word ended here, if it is a word and leads on."""
        if not place.depth:
            return place
        whole = place.entries[self.spelt[place.depth, place.entries] < 0]
        for entry in whole[self._chances(place, whole) > 0]:
            state = int(self.moves[self.classes[entry], place.state])
            return Place(place.words + self.words[entry], state, self.start.entries, 0)
        return None

    def _chances(self, place: Place, entries: np.ndarray) -> np.ndarray:
        left, states = self.plan.room - len(place.words), self.moves[:, place.state]
        by_size = np.array([self.beta[max(left - n, 0)][states] * (n <= left) for n in (1, 2)])
        return by_size[self.sizes[entries] - 1, self.classes[entries]]

    def _onward(self, place: Place) -> tuple[np.ndarray, np.ndarray]:
        """The pieces that take the unfinished word toward an accepted text, and their outlooks."""
        entries = place.entries[self.spelt[place.depth, place.entries] >= 0]
        pieces, shares = self.spelt[place.depth, entries], self.shares[entries]
        hopes = np.bincount(pieces, shares * self._chances(place, entries))
        possible = hopes.nonzero()[0]
        return possible, np.log(hopes[possible] / np.bincount(pieces, shares)[possible])

    def _opening_outlook(self, state: int, count: int) -> np.ndarray:
        pieces, chances = self._onward(self.start._replace(words=(0,) * count, state=state))
        outlook = np.full(self.pieces, -np.inf, np.float32)
        outlook[pieces] = chances
        return outlook


def _spelt(tokenizer: Any, texts: list[str]) -> np.ndarray:
    """Each text's pieces in a column, which ends in at least one -1."""
    known = _known(tokenizer)
    if new := [text for text in texts if text not in known]:
        known.update(zip(new, tokenizer(new, add_special_tokens=False)["input_ids"], strict=True))
    spellings = [known[text] for text in texts]
    lengths = np.fromiter(map(len, spellings), int)
    table = np.full((len(texts), lengths.max() + 1), -1)
    table[np.arange(table.shape[1]) < lengths[:, None]] = [p for one in spellings for p in one]
    return np.ascontiguousarray(table.T)


@cache
def _known(tokenizer: Any) -> dict[str, list[int]]:
    return {}
