"""Drawing exactly from the denoiser's prediction, given that an automaton accepts the text.

The denoiser gives each slot a distribution of its own. Their product, conditioned on an automaton,
is a chain over (slot, state), as in Ctrl-G (arXiv 2406.13892). With the backward messages

    β_n(s) = [s is final],        β_i(s) = Σ_w p_i(w) β_{i+1}(δ(s, w)),

a text is drawn from left to right, each word in proportion to p_i(w) β_{i+1}(δ(s, w)).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ctrlgen.models.state import OPEN

DEAD, FIRST = 0, 1  # the state of a lost text, and the start
NEVER = np.float32(-1e30)  # log 0, but finite, so that differences stay numbers


@dataclass(frozen=True, eq=False)
class Lattice:
    """An automaton as a table. Texts are word ids without marks, and may have OPEN slots."""

    classes: np.ndarray  # (vocabulary,)
    moves: np.ndarray  # (classes, states)
    final: np.ndarray  # (states,)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.classes)

    @cached_property
    def banned(self) -> np.ndarray:
        """For each word, whether no state takes it."""
        return ~np.take(self.moves.any(1), self.classes)

    def accepts(self, text: Sequence[int]) -> bool:
        """With OPEN slots: whether they can be filled so that it does."""
        if OPEN not in text:
            return bool(self.final[self._path(text)[-1]])
        anything = np.zeros((len(text), len(self.moves)), np.float32)
        return bool(self._messages(text, anything)[0][FIRST] > NEVER / 2)

    def held(self, text: Sequence[int], choices: int = 1) -> np.ndarray:
        """The slots of a whole text where, the rest as it is, at most so many words could stand."""
        later = self._messages(text, np.empty(0))[1:]
        pairs = zip(self._path(text), later, strict=False)
        counts = [self.sizes @ (beta[self.moves[:, state]] == 0) for state, beta in pairs]
        return np.array(counts) <= choices

    def draw(self, text: Sequence[int], logits: np.ndarray, rng: np.random.Generator) -> list[int]:
        """Fill the OPEN slots, which `logits` has a row for each of."""
        order, ends = self._by_class, self.sizes.cumsum()
        starts, logits = ends - self.sizes, logits.take(order, 1)
        tops = np.maximum.reduceat(logits, starts, 1)
        weights = np.exp(logits - tops.repeat(self.sizes, 1))
        masses = tops + np.log(np.add.reduceat(weights, starts, 1))

        drawn, state, rows = list(text), FIRST, zip(masses, weights, strict=True)
        for slot, beta in enumerate(self._messages(text, masses)[1:]):
            if drawn[slot] == OPEN:
                mass, weight = next(rows)
                odds = mass + beta[self.moves[:, state]]
                k = _pick(np.exp(odds - odds.max()), rng)
                drawn[slot] = int(order[starts[k] + _pick(weight[starts[k] : ends[k]], rng)])
            state = self.moves[self.classes[drawn[slot]], state]
        return drawn

    def length_chances(self, usual: np.ndarray, last: np.ndarray, longest: int) -> np.ndarray:
        """For each length from 0, the chance that random words are accepted: 0 only if none are.

        Words have the `usual` frequencies, but for the `last` one. None is a banned word.
        """
        chances, accepted = [0.0], self.final.astype(float)
        end, rest = (np.bincount(self.classes, shares * ~self.banned) for shares in (last, usual))
        for masses in [end, *[rest] * (longest - 1)]:
            accepted = (masses / (masses.sum() or 1)).clip(min=1e-4) @ accepted.take(self.moves)
            accepted = accepted.clip(min=1e-250) * (accepted > 0)  # a long text must not underflow
            chances.append(accepted[FIRST])
        return np.array(chances)

    def _messages(self, text: Sequence[int], masses: np.ndarray) -> list[np.ndarray]:
        """log β, before each slot and after the last. `masses` has a row for each OPEN slot."""
        messages, rows = [np.where(self.final, np.float32(0), NEVER)], iter(masses[::-1])
        for word in reversed(text):
            if word == OPEN:
                onward = messages[-1].take(self.moves) + next(rows)[:, None]
                top = onward.max(0)
                messages.append(top + np.log(np.exp(onward - top, out=onward).sum(0)))
            else:
                messages.append(messages[-1].take(self.moves[self.classes[word]]))
        return messages[::-1]

    def _path(self, text: Sequence[int]) -> list[int]:
        states = [FIRST]
        for word in text:
            states.append(self.moves[self.classes[word], states[-1]])
        return states

    @cached_property
    def _by_class(self) -> np.ndarray:
        return self.classes.argsort(kind="stable")


def _pick(weights: np.ndarray, rng: np.random.Generator) -> int:
    cumulative = weights.cumsum(dtype=float)
    return int(cumulative.searchsorted((1 - rng.random()) * cumulative[-1]))
