"""Calling a control's methods, and holding what they return to the contract."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ctrlgen.constraints import Automaton
from ctrlgen.control import Control, blame, writes
from ctrlgen.errors import ControlError
from ctrlgen.models.state import State
from ctrlgen.text.tokens import Tokens

LEAST_SCORE = -1e3  # stands for log 0, so that such texts can still be compared


def checked_log_prob(control: Control, state: State) -> Tensor:
    """Zero beyond each canvas."""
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


def checked_hints(control: Control, slots: int, words: int) -> Tensor:
    with blame(control):
        hints = control.hints(slots)
    hints = torch.zeros(slots, words) if hints is None else hints
    shapes = (slots, words), (words,)
    if not (isinstance(hints, Tensor) and hints.shape in shapes and hints.isfinite().all()):
        raise ControlError(
            f"the {control.name} control's hints must be a finite tensor of shape (slots, "
            f"vocabulary), here ({slots}, {words}), or (vocabulary,)."
        )
    return hints


def checked_score(control: Control, texts: Sequence[str]) -> Tensor:
    with blame(control):
        scores = torch.tensor([float(score) for score in control.score(texts)])
    if len(scores) != len(texts) or not scores.clamp_(min=LEAST_SCORE).isfinite().all():
        raise ControlError(
            f"the {control.name} control's score must give a log-probability for each text, "
            "and no NaN."
        )
    return scores


def exact_verdict(control: Control, automata: Sequence[Automaton], text: str) -> bool | None:
    """From the text as it is printed; or None, if the control can only estimate."""
    with blame(control):
        checked = control.check(Tokens(text)) if writes(control, "check") else None
        if not ((checked is None or checked) and all(a.accepts(text) for a in automata)):
            return False
        return None if control.partial or (checked is None and not automata) else True
