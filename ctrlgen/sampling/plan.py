"""Plan: check a request, and settle all that can be settled before any word is drawn."""

import copy
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ctrlgen.automata.lattice import Lattice
from ctrlgen.automata.tabulate import TooLarge
from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Printed, every_token, fits, token_count
from ctrlgen.control import Composition, Control, automata_of, blame, writes
from ctrlgen.errors import ControlError, InputError, quoted
from ctrlgen.models.state import OPEN
from ctrlgen.sampling.language import Language, Rule, language, refuse
from ctrlgen.sampling.settings import resolve
from ctrlgen.sampling.templates import given_tokens, render, spaced_as_typed, with_gaps_of
from ctrlgen.text.layout import Gap, Layout
from ctrlgen.text.splitting import normalize, tokens_of
from ctrlgen.text.tokens import detokenize, tokenize
from ctrlgen.text.vocabulary import END, PAD, START

SLACK = 6  # the most padding that a fitted canvas had in training
METHODS = ("log_prob", "constraint", "score", "check")

Layouts = list[tuple[Control, Layout]]


class Plan:
    """One request, checked: its controls bound to a model, and sorted by how they act."""

    def __init__(
        self, control: Control, bundle: Bundle, preset: str, overrides: Mapping[str, Any]
    ) -> None:
        alone = len(control.parts) == 1
        self.bundle, layouts = bind([p.alone() if alone else p for p in control.parts], bundle)
        self.control = Composition(part for part, _ in layouts)
        parts = self.control.parts
        _check_parts(parts)
        self.automata = {id(part): automata_of(part) for part in parts}

        exact = resolve(preset, overrides, bundle.denoiser, set()).constraints
        held: list[Rule] = []
        steered: list[Rule] = []
        self.guides: list[Control] = []
        for part in parts:
            rules = [Rule(part, automaton) for automaton in self.automata[id(part)]]
            guides = writes(part, "log_prob") and (part.partial or not (exact and rules))
            (steered if guides and not part.partial else held).extend(rules)
            self.guides += [part] * guides
        self.scorers = [part for part in parts if writes(part, "score")]
        self.hinters = [part for part in parts if writes(part, "hints")]
        self.choosers = [part for part in parts if writes(part, "choose")]
        guiding = set(map(id, self.guides))
        self.checkers = [part for part in parts if writes(part, "check") or id(part) in guiding]
        self.start = _start(layouts, bundle.max_length)
        judged = self.scorers or [part for part in parts if _only_checks(part)]
        present = {
            "gradient": self.guides,
            "partial": [part for part in parts if part.partial],
            "choose": self.choosers,
            "gaps": [layout for _, layout in layouts if layout.template],
            "judged": judged,
            "start": self.start,
        }
        kinds = {kind for kind, found in present.items() if found}
        self.settings = settings = resolve(preset, overrides, bundle.denoiser, kinds)

        self.room = settings.canvas - 1 if settings.canvas else bundle.max_length
        self.templates = [with_gaps_of(a.template, settings.gap) for _, a in layouts if a.template]
        phrases = sorted((p for _, a in layouts for p in a.phrases), key=len, reverse=True)
        self.as_typed = self.templates + [(Gap(0), phrase, Gap(0)) for phrase in phrases]
        self.printed = any(isinstance(rule.automaton, Printed) for rule in held)
        self.rules = held + [rule for pair in layouts for rule in self._rules_of(*pair)]
        self.length_weights = self._length_weights(layouts, self._check(steered))
        self.shortest = int(self.length_weights.nonzero()[0][0])

        self.tries_lengths = self.printed or any(layout.favour for _, layout in layouts)
        # On a canvas that the user sized, with nothing else said, the model ends where it likes.
        sized = settings.canvas and self.length_weights[1:].all()
        self.pins_end = bool(held or self.templates or (settings.pin_end and not sized))
        named = self.bundle.wanted_words - {*given_tokens(tuple(phrases))}
        named = named if held or self.templates else frozenset()
        self.anchors = {i for word in named for i in self.bundle.vocabulary.spellings(word)}

    @property
    def lattice(self) -> Lattice:
        return _language(self).lattice

    def draw_length(self, rng: np.random.Generator) -> int:
        return int(rng.choice(len(self.length_weights), p=self.length_weights))

    def blank(self, length: int, rng: np.random.Generator) -> list[int]:
        """A canvas to write a text of about `length` tokens on."""
        if self.pins_end:
            return self.canvas([OPEN] * length)
        return [START] + [OPEN] * (self._width(length + int(rng.integers(SLACK + 1))) - 1)

    def canvas(self, text: Sequence[int]) -> list[int]:
        padding = self._width(max(len(text), self.shortest)) - len(text) - 2
        return [START, *text, END, *[PAD] * padding]

    def allows(self, text: Sequence[int]) -> bool:
        """Whether a text meets the constraints; or, if it has OPEN slots, can be made to."""
        fits = len(text) <= self.room and self.length_weights[len(text)] > 0
        return bool(fits) and self.lattice.accepts(text)

    def print(self, text: Sequence[int]) -> str:
        words = self.bundle.vocabulary.decode(text)
        tokens = [token for word in words for token in tokens_of(word)]
        typed, usual = render(tokens, self.as_typed), detokenize(words)
        return usual if self.printed and normalize(typed) != usual else typed

    def _width(self, length: int) -> int:
        whole = self.settings.canvas or self.settings.full_canvas
        return 2 + (self.room if whole else min(length, self.room))

    def _rules_of(self, part: Control, layout: Layout) -> list[Rule]:
        bounds = layout.shortest, layout.longest
        automata = [] if bounds == (1, None) else [token_count(*bounds)]
        if layout.template:
            automata.append(fits(with_gaps_of(layout.template, self.settings.gap)))
            with blame(part):
                automata += [spaced_as_typed(layout.template)] if self.printed else []
        if banned := {word.casefold() for word in layout.banned}:
            automata.append(every_token(lambda token: token.casefold() not in banned))
        return [Rule(part, automaton) for automaton in automata]

    def _check(self, steered: list[Rule]) -> np.ndarray:
        """Refuse what no text can meet, even if only gradients are to bring it about."""
        most, canvas = self.bundle.max_length, self.settings.canvas
        if canvas and canvas > most + 1:
            raise InputError(f"a canvas of {canvas} is too wide: this model has {most + 1}.")
        limit = f"a canvas of {canvas} holds" if canvas else "this model writes at most"
        context = (self.bundle, self.room)
        rules = self.rules + steered
        try:
            if not (language(rules, *context) if steered else _language(self)).chances.any():
                refuse(rules, *context, f"{limit} {self.room} tokens")
        except TooLarge as error:
            names = dict.fromkeys(quoted(rule.control.spec) for rule in rules)
            raise InputError(
                f"{' with '.join([*names][:5])} is too intricate: {error}. Ask for less."
            ) from error
        return _language(self).chances

    def _length_weights(self, layouts: Layouts, chances: np.ndarray) -> np.ndarray:
        """The corpus's own spread of lengths, given that the constraints are met."""
        weights = self.bundle.corpus.length_shares(self.room) * (chances / chances.max())
        possible = weights.nonzero()[0]
        for part, layout in layouts:
            if layout.favour:
                with blame(part):
                    favours = np.fromiter(map(layout.favour, possible.tolist()), float)
                weights[possible] *= favours.clip(min=1e-9 * favours.max() or 1)
        return weights / weights.sum()


@lru_cache(maxsize=128)  # tables can be large, and a job may hold thousands of plans
def _language(plan: Plan) -> Language:
    return language(plan.rules, plan.bundle, plan.room)


def bind(parts: Sequence[Control], bundle: Bundle) -> tuple[Bundle, Layouts]:
    """The model with the request's own words, and copies of its controls, set up on that."""
    new: list[str] = []
    wanted: set[str] = set()
    for part in parts:
        with blame(part):
            new += part.new_words()
            wanted.update(part.wanted_words())
    stand_ins: dict[str, str] = {}
    while True:
        view, layouts = bundle.for_request(new, wanted).with_stand_ins(stand_ins), []
        for part in map(copy.copy, parts):
            with blame(part):
                part.setup(view)
                layouts.append((part, part.layout()))
        # Layouts are known only now. If they bring words of their own, set up again with them.
        phrases = {phrase: word for _, a in layouts for phrase, word in a.phrases.items()}
        standing = {phrase: word for phrase, word in phrases.items() if word}
        given = [token for _, a in layouts for token in given_tokens(a.template or ())]
        given += given_tokens(tuple(phrase for phrase in phrases if phrase not in standing))
        if wanted.issuperset(given) and stand_ins == standing:
            return view, layouts
        new, wanted, stand_ins = new + given, wanted.union(given), standing


def _start(layouts: Layouts, room: int) -> str | None:
    starts = [(part, layout.start) for part, layout in layouts if layout.start]
    if len(starts) > 1:
        names = " and ".join(quoted(part.spec) for part, _ in starts)
        raise InputError(f"{names} each give a text to start from. Drop one.")
    for part, text in starts:
        if (length := len(tokenize(text))) > room:
            raise InputError(
                f"{quoted(part.spec)} has {length} tokens, and this model reads at most {room}. "
                "Give it a sentence at a time."
            )
        return text
    return None


def _only_checks(control: Control) -> bool:
    return [method for method in METHODS if writes(control, method)] == ["check"]


def _check_parts(parts: Sequence[Control]) -> None:
    for part in parts:
        if not any(writes(part, method) for method in METHODS):
            raise ControlError(f"the {part.name} control must write one of {', '.join(METHODS)}.")
    for one in (part for part in parts if writes(part, "conflict")):
        with blame(one):
            reasons = [(other, one.conflict(other)) for other in parts if other is not one]
        for other, reason in reasons:
            if reason:
                raise InputError(
                    f"{quoted(one.spec)} contradicts {quoted(other.spec)}: {reason}. "
                    "Change or drop one."
                )
