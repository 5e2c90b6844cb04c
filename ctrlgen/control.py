"""The contract between a control and the sampler, and the sum of several controls."""

import copy
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from torch import Tensor

from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton
from ctrlgen.errors import ControlError, CtrlgenError, InputError, quoted
from ctrlgen.models.state import State
from ctrlgen.text.layout import Layout
from ctrlgen.text.outline import Outline, Part
from ctrlgen.text.tokens import text_of
from ctrlgen.writers.brief import Brief


@dataclass(frozen=True)
class Verdict:
    spec: str  # the control, as `--control` would take it
    satisfied: bool | None  # None where nothing can tell
    exact: bool  # false where a classifier only estimates it
    measured: int | None = None  # what a control of size counted


class Review(NamedTuple):
    """What a control that guards the meaning finds in one text."""

    fault: str = ""  # why the text must not be printed, such as "changed the number '450'"
    dropped: tuple[str, ...] = ()  # the source's details that it leaves out


class Control:
    """A requirement on text. Write any one of the first five methods."""

    # A value for `ctrlgen controls` to show, as it would follow "NAME=".
    example: ClassVar[str] = ""
    purpose: ClassVar[str] = "Other"  # the heading that it is listed under
    # The calibrated weight of its gradient, beside those of the other controls.
    scale: float = 1.0
    # When finished texts are compared, the nats of fluency that one nat of this control is worth.
    say: float = 3.0
    # With no exact verdict, the control counts as met when none of its terms is below this.
    # With None, its score only ranks texts, and its verdict is None.
    threshold: float | None = math.log(0.5)
    # Whether its constraint is only part of it, so that `log_prob` must also guide and be met.
    partial: ClassVar[bool] = False

    weight: float = 1.0  # the user's, which multiplies `scale`, `say` and the hints
    value: str = ""  # the target, as it would be typed
    _name: str = ""

    def __init__(self, value: str = "") -> None:
        self.value = value

    def log_prob(self, state: State) -> Tensor:
        """log p(control | latents): differentiable, and summed rather than averaged.

        Return one number a sample, (batch,), or one a slot, (batch, slots). Per-slot scores tell
        repair where to mend. Beside a `constraint`, it acts only when constraints are switched off,
        unless the control is `partial`.
        """
        raise NotImplementedError

    def constraint(self) -> Automaton | Iterable[Automaton]:
        """An automaton, or several. The sampler draws only texts that they all accept."""
        return ()

    def score(self, texts: Sequence[str]) -> Sequence[float]:
        """log p(control | text) for finished texts, from any code. It ranks drafts and edits."""
        raise NotImplementedError

    def check(self, tokens: Sequence[str]) -> bool | None:
        """Whether finished text meets the control, or None if only a classifier can tell.

        A text that fails ranks below every text that passes.
        """
        automata = automata_of(self)
        return all(a.accepts(text_of(tokens)) for a in automata) if automata else None

    def propose(self, count: int, seed: int) -> Iterable[str]:
        """Up to `count` drafts for one sample, from any code, and the same for the same `seed`.

        They are edited to fit the constraints where they must be, and scored like any candidate.
        """
        return ()

    def brief(self) -> Brief:
        """What a writer is told of it, as in `Brief.requiring("At most 60 characters.")`."""
        return Brief()

    def review(self, texts: Sequence[str]) -> Sequence[Review]:
        """One for each finished text. A text with a fault is never printed."""
        return [Review()] * len(texts)

    def wanted_words(self) -> Iterable[str]:
        """The tokens that its constraint asks for. They are placed before the rest is written."""
        return ()

    def new_words(self) -> Iterable[str]:
        """Tokens that join the request's vocabulary, if the model lacks them."""
        return self.wanted_words()

    def alone(self) -> "Control":
        """What it means as the whole request."""
        return self

    def within(self, others: Sequence["Control"], bundle: Bundle) -> "Control":
        """What it means beside a request's `others`, on this model. Runs before `setup`."""
        return self if others else self.alone()

    def setup(self, bundle: Bundle) -> None:
        """Load classifiers and look words up. Runs on a copy, before the methods below."""
        return None

    def layout(self) -> Layout:
        """Lengths, given text and banned words."""
        return Layout()

    def hints(self, slots: int) -> Tensor | None:
        """log p(control | this word at this slot), (slots, vocabulary), or None.

        The denoiser takes hints as evidence, and so plans the whole sentence around them. Hints
        of shape (vocabulary,) are about the text as a whole, and the open slots share them.
        """
        return None

    def conflict(self, other: "Control") -> str | None:
        """Why no text can meet both this and `other`, where their automata do not show it."""
        return None

    def choose(self, candidates: Sequence[Sequence[str]]) -> int | None:
        """The index of the text to keep among a sample's better candidates, best first."""
        return None

    def measure(self, text: str) -> int | None:
        """The count to show beside its verdict, if it counts something."""
        return None

    def outline(self) -> Outline:
        """What it says of the text's size, sentences or lines. Runs before `setup`."""
        return Outline()

    def share(self, part: Part) -> "Control | None":
        """What it asks of one part of a passage. `Composition()` asks nothing.

        With None, its automata go on from the text so far, its `check` is asked at the end, and a
        control with neither is asked of every part.
        """
        return None

    def verdict(self, text: str) -> Verdict:
        """Its verdict, in place of the one that follows from the first five methods."""
        raise NotImplementedError

    def marks(self) -> Mapping[int, str]:
        """What a trace shows above each token, by its position from 1."""
        return {}

    @classmethod
    def parse(cls, value: str) -> Self:
        """Build from the VALUE of `--control NAME=VALUE`. Raise InputError if it is malformed."""
        return cls(value)

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        """What this model offers for the control `name`, under headings, for `ctrlgen controls`."""
        return {}

    @property
    def name(self) -> str:
        return self._name or type(self).__name__.lower()

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def spec(self) -> str:
        """This control as `--control` would take it."""
        weight = "" if self.weight == 1 else f"@{self.weight:g}"
        return f"{self.name}{weight}={self.value}"

    @property
    def parts(self) -> tuple["Control", ...]:
        return (self,)

    def __add__(self, other: "Control") -> "Composition":
        return Composition([self, other]) if isinstance(other, Control) else NotImplemented

    def __mul__(self, weight: float) -> Self:
        if not 0 < weight < math.inf:
            raise InputError(f"the weight of {self.name} must be above 0 and finite, not {weight}.")
        scaled = copy.copy(self)
        scaled.weight = self.weight * weight
        return scaled

    def __rmul__(self, weight: float) -> Self:
        return self * weight

    def __repr__(self) -> str:
        return " + ".join(f"<{part.spec}>" for part in self.parts) or "<no control>"


class Composition(Control):
    """Controls that must all hold. Log-probabilities add, so their gradients do too."""

    def __init__(self, controls: Iterable[Control] = ()) -> None:
        self._parts = tuple(part for control in controls for part in control.parts)

    @property
    def parts(self) -> tuple[Control, ...]:
        return self._parts

    def __mul__(self, weight: float) -> Self:
        return type(self)(part * weight for part in self.parts)


def writes(control: Control, method: str) -> bool:
    """Whether a control has its own version of a method."""
    return getattr(getattr(control, method), "__func__", None) is not getattr(Control, method)


def automata_of(control: Control) -> list[Automaton]:
    with attributed(control):
        found = control.constraint() if writes(control, "constraint") else None
        automata = [found] if isinstance(found, Automaton) else list(found or ())
    if not all(isinstance(automaton, Automaton) for automaton in automata):
        raise ControlError(f"the {control.name} control's constraint must return an Automaton.")
    return automata


@contextmanager
def attributed(control: Control | str) -> Iterator[None]:
    """Put the control's name on whatever its code raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{quoted(getattr(control, 'spec', str(control)))}: {error}") from error
    except CtrlgenError:
        raise
    except Exception as error:
        name = getattr(control, "name", control)
        raise ControlError(f"the {name} control failed: {error!r}") from error
