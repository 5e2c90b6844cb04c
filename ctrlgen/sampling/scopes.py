"""each:words=8-12, 2:word=-1:home, last:include=sale: a control of some sentences or lines."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from numbers import Integral

from ctrlgen.automata.parts import by_sentence
from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton
from ctrlgen.control import Composition, Control, Verdict
from ctrlgen.errors import InputError, quoted
from ctrlgen.sampling.appraisal import judged
from ctrlgen.sampling.bound import bind
from ctrlgen.text.layout import Layout
from ctrlgen.text.outline import EACH, LAST, Outline, Part, Range, Unit, covers, parts_of
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.pretrained import NONE

NAMES = {EACH: "each", LAST: "last"}


class Scope(Control):
    unit: Unit | None = None  # where the request does not say, a text with line breaks is in lines

    def __init__(self, position: int, control: Control) -> None:
        if not isinstance(control, Control) or not control.parts:
            raise InputError(f"a scope takes a control, as in Each(Words(8, 12)), not {control!r}.")
        for inner in control.parts:
            outline = inner.outline()
            if isinstance(inner, Scope) or (outline.unit == "line" and outline.parts.least > 1):
                raise InputError(f"{quoted(inner.spec)} is of several parts, so it takes no scope.")
        self.position, self.control = position, control
        self.value, self.weight = control.value, control.weight
        self.name = f"{NAMES.get(position, position)}:{control.name}"

    @property
    def parts(self) -> tuple[Control, ...]:
        """A scope of several controls is a scope of each."""
        if isinstance(self.control, Composition):
            return tuple(Scope(self.position, part * self.weight) for part in self.control.parts)
        return (self,)

    @property
    def inner(self) -> Control:
        """The control, with the weight that the scope has now."""
        inner = copy.copy(self.control)
        inner.weight = self.weight
        return inner

    def outline(self) -> Outline:
        inner = self.control.outline()
        return Outline(
            unit="line" if inner.unit == "line" else None,
            parts=Range(max(self.position, 1)),
            part_words=[(self.position, inner.words)],
            usual=inner.usual,
        )

    def share(self, part: Part) -> Control:
        if not covers(self.position, part.index, len(part.stretches)):
            return Composition()
        # The user's own sentence may become several.
        return self if part.stretch.source and part.unit == "sentence" else self.inner

    def within(self, others: Sequence[Control], bundle: Bundle) -> Control:
        scope = copy.copy(self)
        outlines = [control.outline() for control in (self, *others)]
        usual: Unit | None = "sentence" if any(outline.cut for outline in outlines) else None
        scope.unit = self.unit or next((o.unit for o in outlines if o.unit), usual)
        return scope

    def brief(self) -> Brief:
        inner, unit = self.control.brief(), self.unit or "sentence"
        which = (
            f"{NAMES[self.position]} {unit}"
            if self.position in NAMES
            else f"{unit} {self.position}"
        )
        told = [
            f"{which.capitalize()}: {text}" for text in (inner.prompt, *inner.requirements) if text
        ]
        return Brief(inner.job and "prompt", requirements=tuple(told), words=inner.words)

    def wanted_words(self) -> Iterable[str]:
        return self.control.wanted_words()

    def new_words(self) -> Iterable[str]:
        return self.control.new_words()

    def setup(self, bundle: Bundle) -> None:
        self.bundle, (self.bound,) = bind([self.inner], bundle, bundle.writer or NONE)

    def layout(self) -> Layout:
        return Layout(phrases=self.bound.layout.phrases)

    def constraint(self) -> Iterable[Automaton]:
        """For a text that is written on one canvas."""
        for automaton in self.bound.automata:
            yield by_sentence(automaton, self.position, partial(self._accepted_by, automaton))

    def verdict(self, text: str) -> Verdict:
        verdicts = [judged(self.bound, part, self.bundle) for part in self._covered(text)]
        if missed := [verdict for verdict in verdicts if verdict.satisfied is False]:
            return Verdict(self.spec, False, exact=any(verdict.exact for verdict in missed))
        is_untold = any(verdict.satisfied is None for verdict in verdicts)
        exact = all(verdict.exact for verdict in verdicts)
        return Verdict(self.spec, None if is_untold else bool(verdicts), exact)

    def _accepted_by(self, automaton: Automaton, text: str) -> bool:
        parts = self._covered(text)
        return bool(parts) and all(map(automaton.accepts, parts))

    def _covered(self, text: str) -> Sequence[str]:
        parts = parts_of(text, self.unit or ("line" if "\n" in text.strip() else "sentence"))
        return [part for i, part in enumerate(parts) if covers(self.position, i, len(parts))]


class Each(Scope):
    """The control holds of every sentence; or of every line, where the text is in lines."""

    def __init__(self, control: Control) -> None:
        super().__init__(EACH, control)


class At(Scope):
    """The control holds of the nth sentence or line, from 1. -1 is the last."""

    def __init__(self, n: int, control: Control) -> None:
        if not isinstance(n, Integral) or (n < 1 and n != LAST):
            raise InputError(f"sentences and lines count from 1, and -1 is the last, not {n!r}.")
        super().__init__(n, control)


def scoped(scope: str, control: Control) -> Scope:
    """From the text before the colon."""
    if scope.isdecimal() and len(scope) < 10:
        return At(int(scope), control)
    if scope not in NAMES.values():
        raise InputError(
            f"{quoted(scope)} is not a scope. Write each:, last: or a number, as in 2:."
        )
    return Each(control) if scope == NAMES[EACH] else At(LAST, control)


def asked_of(part: Part, index: int) -> Iterator[Control]:
    """The controls that scopes ask of the part at this index, in the passage of `part`."""
    for scope in part.request:
        if isinstance(scope, Scope) and covers(scope.position, index, len(part.stretches)):
            yield scope.control
