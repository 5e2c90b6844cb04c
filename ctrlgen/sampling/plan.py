"""Merging the layouts of a request's controls, and drawing canvases that fit them."""

import math
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ctrlgen.bundle import Bundle
from ctrlgen.control import Composition, Control, blame
from ctrlgen.errors import InputError, quoted
from ctrlgen.layout import Gap, Layout
from ctrlgen.sampling.settings import Settings
from ctrlgen.sampling.templates import Placed, given_tokens, length_bounds, place, tokenized
from ctrlgen.state import OPEN
from ctrlgen.text.vocabulary import END, PAD, START

SLACK = 6  # the most padding that a fitted canvas had in training
PLACEMENT_TRIES = 200

Layouts = list[tuple[Control, Layout]]


class Sketch(NamedTuple):
    """A canvas before sampling."""

    ids: list[int]  # OPEN where the model is to write
    placed: list[Placed]


class Plan:
    """One request, checked: its controls bound to a model, with what they settle beforehand."""

    def __init__(self, control: Control, bundle: Bundle, settings: Settings) -> None:
        self.bundle, self.settings = bundle, settings
        self.control = Composition([control])
        self.control.setup(bundle)
        layouts = []
        for part in self.control.parts:
            with blame(part):
                layouts.append((part, part.layout()))
        for one, other in permutations(self.control.parts, 2):
            with blame(one):
                reason = one.conflict(other)
            if reason:
                raise _contradiction(one, other, reason)

        self.templates = [
            (part, tokenized(a.template, settings.gap)) for part, a in layouts if a.template
        ]
        self.banned = self._banned_ids(layouts)
        self.length_weights = self._length_weights(layouts)
        self.tries_lengths = any(layout.favour for _, layout in layouts)
        self.picks = any(type(part).choose is not Control.choose for part, _ in layouts)
        # On a canvas that the user sized, with nothing else said, the model ends where it likes.
        bounded = any((layout.shortest, layout.longest) != (1, None) for _, layout in layouts)
        self.pins_end = bool(self.templates) or (
            settings.pin_end and (bounded or settings.canvas is None)
        )
        if len(self.templates) > 1:
            self._fit_templates(np.random.default_rng(0))  # to refuse a misfit now, not midway

    def draw_length(self, rng: np.random.Generator) -> int:
        return int(rng.choice(len(self.length_weights), p=self.length_weights))

    def sketch(self, rng: np.random.Generator, length: int) -> Sketch:
        """A canvas for `length` tokens; or, where controls care, for a length of its own to try."""
        placed: list[Placed] = []
        if self.templates:
            length, placed = self._fit_templates(rng)
        elif self.tries_lengths:
            length = self.draw_length(rng)
        if self.settings.canvas is not None:
            width = self.settings.canvas + 1
        elif self.settings.full_canvas:
            width = self.bundle.max_length + 2
        else:
            slack = 0 if self.pins_end else int(rng.integers(SLACK + 1))
            width = min(length + slack, self.bundle.max_length) + 2

        ids = [START] + [OPEN] * (width - 1)
        if self.pins_end:
            ids[length + 1 :] = [END] + [PAD] * (width - length - 2)
        for i, token in given_tokens(placed).items():
            (ids[i + 1],) = self.bundle.vocabulary.encode([token])
        return Sketch(ids, placed)

    def _fit_templates(self, rng: np.random.Generator) -> tuple[int, list[Placed]]:
        for _ in range(PLACEMENT_TRIES):
            length = self.draw_length(rng)
            placed: list[Placed] = []
            for _, template in self.templates:
                if (more := place(template, length, placed, rng)) is None:
                    break
                placed += more
            else:
                return length, placed
        names = " and ".join(quoted(part.spec) for part, _ in self.templates)
        raise InputError(f"the text given by {names} cannot be fitted together. Drop one of them.")

    def _banned_ids(self, layouts: Layouts) -> list[int]:
        banned = {word.casefold(): part for part, layout in layouts for word in layout.banned}
        for part, template in self.templates:
            for token in (t for item in template if not isinstance(item, Gap) for t in item.tokens):
                if token.casefold() in banned:
                    reason = f"one gives the word {token!r}, which the other bans"
                    raise _contradiction(part, banned[token.casefold()], reason)
        return [i for word in banned for i in self.bundle.vocabulary.spellings(word)]

    def _length_weights(self, layouts: Layouts) -> np.ndarray:
        """The chance of each length: the corpus's own spread, as far as the controls allow."""
        shortest, longest = self._length_bounds(layouts)
        weights = self.bundle.corpus.length_shares(longest)
        weights[:shortest] = 0
        for part, layout in layouts:
            if layout.favour:
                with blame(part):
                    favours = map(layout.favour, range(shortest, longest + 1))
                    weights[shortest:] *= np.fromiter(favours, float).clip(min=1e-9)
        return weights / weights.sum()

    def _length_bounds(self, layouts: Layouts) -> tuple[int, int]:
        room, canvas = self.bundle.max_length, self.settings.canvas
        limit = f"this model writes at most {room}. Ask for less"
        if canvas is not None:
            if canvas > room + 1:
                raise InputError(f"a canvas of {canvas} is too wide: this model has {room + 1}.")
            room = canvas - 1
            limit = f"a canvas of {canvas} holds {room} and the end mark. Widen it, or ask for less"
        bounds = [(part, a.shortest, a.longest or math.inf) for part, a in layouts]
        bounds += [(part, *length_bounds(template)) for part, template in self.templates]
        for part, shortest, _ in bounds:
            if shortest > room:
                raise InputError(f"{quoted(part.spec)} needs {shortest} tokens, but {limit}.")
            for other, _, longest in bounds:
                if longest < shortest:
                    reason = f"one needs at least {shortest} tokens, the other at most {longest}"
                    raise _contradiction(part, other, reason)
        return (
            max([1] + [shortest for _, shortest, _ in bounds]),
            int(min([room] + [longest for _, _, longest in bounds])),
        )


def _contradiction(one: Control, other: Control, reason: str) -> InputError:
    return InputError(
        f"{quoted(one.spec)} contradicts {quoted(other.spec)}: {reason}. Change or drop one."
    )
