"""Drawing from the denoiser's prediction, given that several automata accept the text.

The denoiser gives each slot a distribution of its own. Their product, conditioned on an automaton,
is a chain over (slot, state), as in Ctrl-G (arXiv 2406.13892). Its backward messages are

    β_n(s) = [s is final],        β_i(s) = Σ_w p_i(w) β_{i+1}(δ(s, w)).

A product of many automata is too large, so they are stepped together from left to right, and each
word is drawn in proportion to p_i(w) Π_automata β_{i+1}(δ(s, w)). For one automaton that is exact.
With several, two may come to need the same slot, and one of them fails. Then the words that the
others needed are pinned, so that every message allows for them, and the rest is drawn again. Where
phrases must overlap or fill all the room, that may not help, and a beam search takes over.

The first automaton is about spacing, and its messages say only what is possible. Otherwise the
second half of "64GB" would be paid for twice: by it, and by the automaton that asks for the phrase.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ctrlgen.automata.needs import FEW, count_needed, needs
from ctrlgen.automata.tabulate import DEAD, FIRST, Table
from ctrlgen.models.state import OPEN
from ctrlgen.text.vocabulary import SPECIALS

NEVER = -1e12  # log 0, but finite, so that a draw can go on without an automaton that has failed
FAINTEST = -600.0  # the least log-weight of a choice, beside its slot's best; exp would underflow

PASSES = 4  # of pinning and drawing again, before a beam search
PAST = 0.2  # how much a beam weighs the words so far. Below 1, it meets requirements early


class Choices(NamedTuple):
    """What each slot may hold. Only the rows of OPEN slots are used."""

    masses: np.ndarray  # (slots, classes): each class's log-weight
    pick: Callable[[int, int, np.random.Generator], int]  # a symbol, given its slot and class

    def rows(self, rows: Sequence[int]) -> "Choices":
        """Slot i has the choices of row `rows[i]` here."""
        return Choices(self.masses[list(rows)], lambda slot, *rest: self.pick(rows[slot], *rest))


class Beam(NamedTuple):
    width: int
    # Nats against each different word that a path still needs. The messages count a word once for
    # each phrase that has it, so they favour paths that split phrases which have to overlap.
    thrift: float = 0.0


class Lattice:
    """Texts are lists of symbols, and may have OPEN slots. The symbol `skip` fills no slot."""

    def __init__(self, tables: Sequence[Table], drawable: int) -> None:
        """The first `drawable` symbols are those that a draw may choose."""
        # The vocabulary's marks get a column that rejects, and `skip` one that changes nothing.
        moves = [np.c_[t.moves, 0 * t.final, range(len(t.final))] for t in tables]
        own = np.array([np.r_[[t.moves.shape[1]] * len(SPECIALS), t.classes, -1] for t in tables])
        heights, widths = np.array([table.shape for table in moves]).T
        own[:, -1] = widths - 1
        self.classes = np.zeros(own.shape[1], int)
        for classes, width in zip(own, widths, strict=True):
            self.classes = _renumbered(self.classes * width + classes)
        self.skip, self.count = own.shape[1] - 1, int(self.classes.max()) + 1
        self.sizes = np.bincount(self.classes[:drawable], minlength=self.count)
        self.drawable, self._tables = drawable, tables

        # All tables as one flat array. States and classes are numbered on, table after table.
        offsets, self._owner = _starts(heights), np.arange(len(tables)).repeat(heights)
        self.start, self.final = offsets + FIRST, np.concatenate([t.final for t in tables])
        self._moves = np.concatenate([(m + o).ravel() for m, o in zip(moves, offsets, strict=True)])
        self._rows = _starts(widths[self._owner])
        self._own = np.zeros((len(tables), self.count), int)  # each class's column in each table
        self._own[:, self.classes] = own
        taken = [(table != DEAD).any(0)[own] for table, own in zip(moves, self._own, strict=True)]
        self.usable = np.all(taken, 0)  # for each class, whether every automaton takes it somewhere

        # The moves that do not reject, and one for each state that skips, so that none has no move.
        sources = np.arange(len(self._rows)).repeat(widths[self._owner])
        columns, owners = np.arange(len(sources)) - self._rows[sources], self._owner[sources]
        live = (self._moves != offsets[owners] + DEAD) | (columns == widths[owners] - 1)
        self._edges = self._moves[live], (columns + _starts(widths)[owners])[live]
        self._edges_from = np.bincount(sources[live])
        self._members = np.zeros((self.count, widths.sum()))
        self._members[np.arange(self.count), self._own + _starts(widths)[:, None]] = 1

    @cached_property
    def banned(self) -> np.ndarray:
        """For each symbol, whether no accepted text has it."""
        return ~self.usable[self.classes]

    def states_after(self, text: Sequence[int]) -> np.ndarray:
        """Each automaton's."""
        states = self.start
        for kind in self.classes[list(text)]:
            states = self._moves[self._rows[states] + self._own[:, kind]]
        return states

    def accepts(self, text: Sequence[int]) -> bool:
        return bool(self.final[self.states_after(text)].all())

    def onward(self, states: np.ndarray) -> np.ndarray:
        """The state that each class leads to, (automata, classes)."""
        return self._moves[self._rows[states, None] + self._own]

    def held(self, text: Sequence[int], choices: int | None = None) -> np.ndarray:
        """For each slot, whether at most `choices` symbols fit there if the other slots are kept.

        With the default limit, these are the slots that hold a required word. Automata that reject
        the text are ignored.
        """
        choices = min(FEW, self.sizes[self.usable].sum() // 2) if choices is None else choices
        first, *later = self.messages(text, np.zeros((0, self.count))) == 0
        states, asked, counts = self.start, first[self.start], []
        for symbol, accepted in zip(text, later, strict=True):
            onward = self.onward(states)
            counts.append(self.sizes @ accepted[onward[asked]].all(0))
            states = onward[:, self.classes[symbol]]
        return (np.array(counts) <= choices) & (np.array(text) != self.skip)

    def fill(
        self, text: Sequence[int], choices: Choices, rng: np.random.Generator, beam: Beam
    ) -> list[int] | None:
        """An accepted text with the OPEN slots filled, or None if the beam finds none."""
        masses, pinned = np.where(self.usable, choices.masses, -np.inf), list(text)
        masses -= masses.max(1, keepdims=True).clip(min=NEVER)
        masses[masses > -np.inf] = masses[masses > -np.inf].clip(min=FAINTEST)
        for _ in range(PASSES):
            drawn, states = list(pinned), self.start
            messages = self.messages(pinned, masses[np.array(pinned) == OPEN])
            if pinned == list(text) and messages[0][states].min() < NEVER / 2:
                return None
            for slot, beta in enumerate(messages[1:]):
                onward = self.onward(states)
                if drawn[slot] == OPEN:
                    kind = pick(masses[slot] + beta[onward].sum(0), rng)
                    drawn[slot] = self._symbol(choices, slot, kind, rng)
                states = onward[:, self.classes[drawn[slot]]]
            if self.final[states].all():
                return drawn
            more = np.where(self.held(drawn), drawn, pinned).tolist()
            pinned = list(text) if more == pinned else more
        if (kinds := self._beam(text, masses, rng, beam)) is None:
            return None
        return [
            symbol if symbol != OPEN else self._symbol(choices, slot, kind, rng)
            for slot, (symbol, kind) in enumerate(zip(text, kinds, strict=True))
        ]

    def _symbol(self, choices: Choices, slot: int, kind: int, rng: np.random.Generator) -> int:
        return self.skip if kind == self.classes[self.skip] else choices.pick(slot, kind, rng)

    def _beam(
        self, text: Sequence[int], masses: np.ndarray, rng: np.random.Generator, beam: Beam
    ) -> list[int] | None:
        """A class for each slot."""
        states, past, paths = self.start[None], np.zeros(1), np.zeros((1, 0), int)
        skip = self.classes[self.skip]
        for slot, beta in enumerate(self.messages(text, masses[np.array(text) == OPEN])[1:]):
            # Once skipping is the best choice in every remaining slot, the first accepted path is
            # returned. Until there is one, the paths must add words and may not skip.
            may_end = not masses[slot:, skip].any()
            if may_end and (ended := self.final[states].all(1)).any():
                return [*paths[ended.argmax()], *[skip] * (len(text) - slot)]
            kinds, weights = self.classes[[text[slot]]], np.zeros(1)
            if text[slot] == OPEN:
                kinds = np.flatnonzero(masses[slot] > -np.inf)
                kinds = kinds[kinds != skip] if may_end else kinds
                weights = PAST * (masses[slot, kinds] + rng.gumbel(size=len(kinds)))
            onward = self._moves[self._rows[states][:, None] + self._own.T[kinds]]
            onward, past = onward.reshape(-1, len(self.start)), (past[:, None] + weights).ravel()
            scores = past + beta[onward].sum(1)
            if beam.thrift:
                live = scores > NEVER / 2
                scores[live] -= beam.thrift * count_needed(self._needs[onward[live]])
            if not len(kept := _diverse(onward, scores)[: beam.width]):
                return None
            states, past = onward[kept], past[kept]
            paths = np.c_[paths[kept // len(kinds)], kinds[kept % len(kinds)]]
        return paths[0].tolist()

    def choices(self, logits: np.ndarray) -> Choices:
        """From log-weights of the drawable symbols, with a row for each slot."""
        order, present = self._by_class, self.sizes > 0
        starts, logits = _starts(self.sizes), logits.take(order, 1)
        masses = np.full((len(logits), self.count), -np.inf)
        masses[:, present] = log_sum_exp(logits, self.sizes[present])

        def symbol(slot: int, kind: int, rng: np.random.Generator) -> int:
            members = slice(starts[kind], starts[kind] + self.sizes[kind])
            return int(order[members][pick(logits[slot, members], rng)])

        return Choices(masses, symbol)

    def messages(self, text: Sequence[int], masses: np.ndarray) -> np.ndarray:
        """log β, before each slot and after the last. `masses` has a row for each OPEN slot."""
        weights = np.exp(masses) @ self._members
        by_column = np.log(weights, out=np.full_like(weights, NEVER), where=weights > 0)
        messages, rows = [np.where(self.final, 0, NEVER)], iter(by_column[::-1])
        targets, columns = self._edges
        for symbol in reversed(text):
            if symbol == OPEN:
                beta = log_sum_exp(messages[-1][targets] + next(rows)[columns], self._edges_from)
                messages.append(beta.clip(min=NEVER))
            else:
                own = self._own[self._owner, self.classes[symbol]]
                messages.append(messages[-1][self._moves[self._rows + own]])
        log_beta = np.array(messages[::-1])
        log_beta[:, self._owner == 0] *= log_beta[:, self._owner == 0] < NEVER / 2
        return log_beta

    @cached_property
    def _needs(self) -> np.ndarray:
        return needs(self._tables, self.drawable - len(SPECIALS))

    @cached_property
    def _by_class(self) -> np.ndarray:
        return self.classes[: self.drawable].argsort(kind="stable").astype(np.int32)


def pick(log_weights: np.ndarray, rng: np.random.Generator) -> int:
    cumulative = np.exp(log_weights - log_weights.max()).cumsum(dtype=float)
    return int(cumulative.searchsorted((1 - rng.random()) * cumulative[-1]))


def _diverse(states: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The indices of the paths to keep: the best one to each joint state, in order of score.

    Paths that are the best to reach some state of a single automaton are moved to the front.
    Otherwise the beam could fill with paths that all share one early mistake.
    """
    best = np.flatnonzero(scores > NEVER / 2)
    best = best[np.argsort(-scores[best])]
    codes = states[best] @ np.random.default_rng(0).integers(1 << 40, size=states.shape[1])
    best = best[np.sort(np.unique(codes, return_index=True)[1])]
    leaders = np.unique(states[best], return_index=True)[1] // states.shape[1]
    return best[np.argsort(~np.isin(range(len(best)), leaders), kind="stable")]


def log_sum_exp(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Over consecutive runs of these sizes, along the last axis."""
    starts = _starts(sizes)
    tops = np.maximum.reduceat(values, starts, -1)
    shifted = tops.repeat(sizes, -1)
    np.subtract(values, shifted, out=shifted).clip(min=-60, out=shifted)  # no slow subnormals
    return tops + np.log(np.add.reduceat(np.exp(shifted, out=shifted), starts, -1))


def _starts(sizes: np.ndarray) -> np.ndarray:
    return sizes.cumsum() - sizes


def _renumbered(codes: np.ndarray) -> np.ndarray:
    """From 0 up, with no gaps."""
    return (np.bincount(codes) > 0).cumsum()[codes] - 1
