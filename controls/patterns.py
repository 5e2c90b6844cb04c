"""Regular expressions as automata over characters, compiled by interegular."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import Any

from ctrlgen import InputError
from ctrlgen.constraints import Printed
from ctrlgen.text.splitting import normalize

LONGEST = 2000  # characters
MOST_CALLS = 1_500_000  # about a second. A short pattern can have millions of states


@lru_cache(maxsize=64)
def compiled(pattern: str) -> tuple[Printed, list[str]]:
    """An automaton for whole matches, and the characters that the pattern names."""
    import interegular

    if not 0 < len(pattern) <= LONGEST:
        raise InputError(f"give a regular expression of at most {LONGEST} characters.")
    # The whole text is matched, so these two say nothing more.
    bare = re.sub(r"^(\(\?\w+\))?\^|(?<!\\)\$$", lambda match: match[1] or "", normalize(pattern))
    try:
        re.compile(bare)
        with _budget():
            parsed = interegular.parse_pattern(bare)
            if parsed.prefix_postfix != (0, 0) and not re.search(r"\(\?[=!]", bare):
                raise interegular.Unsupported("it looks behind the text")
            fsm = parsed.to_fsm(prefix_postfix=(0, 0))
    except (re.error, OverflowError) as error:
        raise InputError(f"this is not a regular expression: {error}.") from error
    except (
        interegular.Unsupported,
        interegular.InvalidSyntax,
        NotImplementedError,
        ValueError,
    ) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            "no automaton can express this pattern. Do without back references, \\b, and looking "
            "ahead or behind."
        ) from error
    automaton = Printed(
        fsm.initial,
        lambda state, kind: fsm.map.get(state, {}).get(kind),
        fsm.finals.__contains__,
        fsm.alphabet.__getitem__,
    )
    return automaton, sorted(symbol for symbol in fsm.alphabet if isinstance(symbol, str))


@contextmanager
def _budget() -> Iterator[None]:
    """The compiler has no limit of its own. Calls are counted, so that every machine agrees."""
    calls, previous = count(), sys.getprofile()

    def watch(*_: Any) -> None:
        if next(calls) > MOST_CALLS:
            raise RecursionError

    sys.setprofile(watch)
    try:
        yield
    except RecursionError:
        raise InputError("this pattern's automaton is too large. Simplify it.") from None
    finally:
        sys.setprofile(previous)
