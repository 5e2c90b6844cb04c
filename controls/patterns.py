"""Regular expressions as automata over characters, compiled by interegular."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from ctrlgen import InputError
from ctrlgen.constraints import Printed
from ctrlgen.text.splitting import normalize

LONGEST = 2000  # characters
MOST_CALLS = 1_500_000  # about a second. A short pattern can have millions of states
# Python's syntax, where interegular would silently read something else. Escapes come first, so
# that what they escape is passed over.
_PIECE = re.compile(
    r"\\.|(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])|(?P<literal>\{(?!(?:\d+|\d*,\d*)\}))"
    r"|(?P<refused>\(\?(?!:|P<|[is]+:)|(?:[*+?]|\{[\d,]+\}\??)\+)",
    re.DOTALL,
)
_INEXPRESSIBLE = (
    "no automaton is made for this pattern. Do without back references, \\b, inner ^ and $, "
    "looking ahead or behind, possessive repeats, comments, and flags but i and s."
)


@lru_cache(maxsize=64)
def compiled(pattern: str, any_case: bool = False) -> tuple[Printed, list[str]]:
    """An automaton for whole matches, and the characters that the pattern names."""
    import interegular

    if not 0 < len(pattern) <= LONGEST:
        raise InputError(f"give a regular expression of at most {LONGEST} characters.")
    try:
        with _budget():
            flags = re.compile(pattern := normalize(pattern)).flags
            # The whole text is matched, so anchors at its ends say nothing more.
            bare = re.sub(r"^(?:\(\?[ais]+\))*\^?|(?<!\\)\$\Z", "", pattern)
            modes = "i" * (any_case or bool(flags & re.I)) + "s" * bool(flags & re.S)
            fsm = interegular.parse_pattern(f"(?{modes}:{_PIECE.sub(_plainly, bare)})").to_fsm()
    except (re.error, OverflowError) as error:
        raise InputError(f"this is not a regular expression: {error}.") from error
    except (interegular.Unsupported, interegular.InvalidSyntax) as error:
        raise InputError(_INEXPRESSIBLE) from error
    automaton = Printed(
        fsm.initial,
        lambda state, kind: fsm.map.get(state, {}).get(kind),
        fsm.finals.__contains__,
        fsm.alphabet.__getitem__,
    )
    return automaton, sorted(symbol for symbol in fsm.alphabet if isinstance(symbol, str))


def _plainly(piece: re.Match[str]) -> str:
    if piece["refused"]:
        raise InputError(_INEXPRESSIBLE)
    if piece["set"] and len({*re.findall(r"\\.", piece[0])} & {r"\D", r"\S", r"\W"}) > 1:
        raise InputError(r"a set may hold only one of \D, \S and \W.")
    return r"\{" if piece["literal"] else re.sub(r"^(\[\^?)\]", r"\1\\]", piece[0])


@contextmanager
def _budget() -> Iterator[None]:
    """The compiler has no limit of its own. Calls are counted, so that every machine agrees."""
    calls, previous = 0, sys.getprofile()

    def watch(frame: Any, event: str, function: Any) -> None:
        nonlocal calls
        # It looks each state up in a list of them all, which is one call but not one step.
        searches = event == "c_call" and function.__name__ == "index"
        calls += 1 + len(function.__self__) // 16 if searches else 1
        if calls > MOST_CALLS:
            raise RecursionError

    sys.setprofile(watch)
    try:
        yield
    except RecursionError:
        raise InputError("this pattern's automaton is too large. Simplify it.") from None
    finally:
        sys.setprofile(previous)
