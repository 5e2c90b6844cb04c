"""The contract between a control and the sampler, and the sum of several controls."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar, Self

import torch
from torch import Tensor

from ctrlgen.bundle import Bundle
from ctrlgen.errors import ControlError, CtrlgenError, InputError, quoted
from ctrlgen.layout import Layout
from ctrlgen.state import State


class Control(ABC):
    """A requirement on text. Only `log_prob` must be written; the rest has defaults."""

    # A value for `ctrlgen controls` to show, as it would follow "NAME=".
    example: ClassVar[str] = ""
    # The calibrated weight that gives this control its say in guidance, beside the others.
    scale: float = 1.0
    # When finished texts are compared, the nats of fluency that one nat of `log_prob` is worth.
    say: float = 3.0
    # Without a `check`, the control counts as met when no term of `log_prob` is below this.
    threshold: float = math.log(0.5)

    weight: float = 1.0  # the user's, which multiplies `scale` and `say`
    value: str = ""  # the target, as it would be typed
    _name: str = ""

    def __init__(self, value: str = "") -> None:
        self.value = value

    @abstractmethod
    def log_prob(self, state: State) -> Tensor:
        """log p(control | latents): differentiable, and summed rather than averaged.

        Return one number a sample, (batch,), or one a slot, (batch, slots). Per-slot scores tell
        repair where to mend.
        """

    def suggest(self, preset: str) -> Mapping[str, float | str]:
        """Sampler settings that suit this control. The user's own come first."""
        return {}

    def setup(self, bundle: Bundle) -> None:
        """Load classifiers and look words up. Runs on a copy, before the methods below."""
        return None

    def layout(self) -> Layout:
        """Lengths, given text and banned words."""
        return Layout()

    def hints(self, slots: int) -> Tensor | None:
        """log p(control | this word at this slot), (slots, vocabulary), or None.

        The denoiser takes hints as evidence, and so plans the whole sentence around them.
        """
        return None

    def check(self, tokens: Sequence[str]) -> bool | None:
        """Whether finished text meets the control, or None if only a classifier can tell."""
        return None

    def required(self) -> Sequence[Sequence[str]]:
        """Runs of tokens that the text must hold, for other controls' `conflict` to look at."""
        return ()

    def conflict(self, other: "Control") -> str | None:
        """Why no text can meet both this and `other`, where their layouts do not show it."""
        return None

    def choose(self, candidates: Sequence[Sequence[str]]) -> int | None:
        """The index of the text to keep among a sample's better candidates, best first."""
        return None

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

    def setup(self, bundle: Bundle) -> None:
        self._vocabulary_size = len(bundle.vocabulary)
        self._parts = tuple(copy.copy(part) for part in self.parts)
        for part in self.parts:
            with blame(part):
                part.setup(bundle)

    def log_prob(self, state: State, scaled: bool = True) -> Tensor:
        """The weighted sum, per slot. A per-sample term is spread evenly over its canvas.

        The parts' scales are for gradients. Finished texts are compared by their says instead.
        """
        total = torch.zeros_like(state.mask, dtype=torch.float32)
        for part in self.parts:
            terms = checked_log_prob(part, state)
            if terms.ndim == 1:
                terms = terms[:, None] * state.mask / state.mask.sum(1, keepdim=True)
            total = total + part.weight * (part.scale if scaled else part.say) * terms
        return total

    def hints(self, slots: int) -> Tensor | None:
        total = None
        for part in self.parts:
            with blame(part):
                hints = part.hints(slots)
            if hints is None:
                continue
            if hints.shape != (slots, self._vocabulary_size) or not hints.isfinite().all():
                raise ControlError(
                    f"the {part.name} control's hints must be finite, and of shape (slots, "
                    f"vocabulary), here ({slots}, {self._vocabulary_size})."
                )
            total = hints if total is None else total + hints
        return total


def checked_log_prob(control: Control, state: State) -> Tensor:
    """`control.log_prob(state)`, held to the contract, and zero beyond each canvas."""
    with blame(control):
        terms = control.log_prob(state)
    batch, slots = state.mask.shape
    if not isinstance(terms, Tensor) or terms.shape not in ((batch,), (batch, slots)):
        found = tuple(terms.shape) if isinstance(terms, Tensor) else type(terms).__name__
        raise ControlError(
            f"the {control.name} control's log_prob must return a tensor of shape (batch,) or "
            f"(batch, slots), here ({batch},) or ({batch}, {slots}), not {found}."
        )
    if terms.ndim == 2:
        terms = terms.masked_fill(~state.mask, 0)
    if not terms.isfinite().all():
        raise ControlError(
            f"the {control.name} control's log_prob returned NaN or an infinity. "
            "Clamp what it takes the log of."
        )
    return terms


@contextmanager
def blame(control: Control | str) -> Iterator[None]:
    """Put the control's name on whatever its code raises."""
    name, spec = (control, control) if isinstance(control, str) else (control.name, control.spec)
    try:
        yield
    except InputError as error:
        raise InputError(f"{quoted(spec)}: {error}") from error
    except CtrlgenError:
        raise
    except Exception as error:
        raise ControlError(f"the {name} control failed: {error!r}") from error
