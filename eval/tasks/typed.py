"""Targets made from a request as a user types it."""

from collections.abc import Sequence
from typing import Any

from ctrlgen import Control
from ctrlgen.controls import Chars, Exclude, Include, Keywords, Wordlist, Words
from ctrlgen.eval.goals import CheckedGoal, Instruction, Target
from ctrlgen.eval.tasks.patterns import any_of, holding
from ctrlgen.sampling.registry import parse_control

MEANING = ("prompt", "rewrite", "facts")  # only a reader can judge these


def typed(request: Sequence[Control | str], **fields: Any) -> Target:
    """Its goals are its other controls, which must be exact."""
    controls = [parse_control(item) if isinstance(item, str) else item for item in request]
    exact = [control for control in controls if control.name not in MEANING]
    banned = [c.forms(item) for c in exact if isinstance(c, Exclude) for item in c.items]
    matches = [pattern for control in exact for pattern in _patterns(control)]
    shown = " | ".join(control.spec for control in controls)
    return Target(
        [CheckedGoal(control.spec, control.check) for control in exact],
        controls=request,
        instruction=Instruction(matches, [*map(holding, banned)]),
        context=shown,
        name=shown,
        **fields,
    )


def _patterns(control: Control) -> list[str]:
    """Regular expressions that a text must match, where they can state the control."""
    match control:
        case Chars(least=least, most=most):
            return [f".{{{least},{most or ''}}}"]
        case Words(least=least, most=most):
            return [rf"\S+( \S+){{{least - 1},{most - 1 if most else ''}}}"]
        case Include(items=items):
            return [holding(items)]
        case Keywords(items=items):
            return [holding(control.forms(item)) for item in items]
        case Wordlist():
            word = any_of(control.new_words())
            return [rf"\W*({word}\W+)*{word}\W*"]
    return []
