"""The words, numbers and codes that a regular expression spells out. A model may lack them."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from ctrlgen.controls.patterns import parsed

MOST_CHOICES = 8  # a class of more characters, such as [a-z], spells nothing out
MOST_SPELLINGS = 256  # of one stretch, whose choices multiply
MOST_COPIES = 64  # of a repeat, and of repeats within repeats


def spelt_out(pattern: str) -> list[str]:
    r"""Stretches without spaces: `Room B1[23] is .*\.` has "Room", "B12", "B13", "is" and "."."""
    found: list[str] = []

    def read(items: Iterable[Any], begun: list[str], copies: int = 1) -> list[str]:
        """The stretches that are open after these items, given those that are open before."""
        for operation, argument in items:
            match operation.name, argument:
                case "AT", _:
                    pass
                case "SUBPATTERN", (*_, inner):
                    begun = read(inner, begun, copies)
                case "BRANCH", (_, branches):
                    begun = _few(text for inner in branches for text in read(inner, begun, copies))
                case "MAX_REPEAT" | "MIN_REPEAT", (least, most, inner):
                    # `red.*car` has two words. It does not spell out "redcar".
                    least = max(least, most > 1 and [op.name for op, _ in inner] == ["ANY"])
                    times = min(least + (most > least), MOST_COPIES // copies)
                    rounds = [begun]
                    for _ in range(times):
                        rounds.append(read(inner, rounds[-1], copies * times))
                    begun = _few(text for texts in rounds[min(least, times) :] for text in texts)
                case name, _:
                    choices = _choices(name, argument) or " "
                    found.extend(begun if any(map(str.isspace, choices)) else ())
                    begun = _few("" if c.isspace() else text + c for text in begun for c in choices)
        return begun

    found += read(parsed(pattern), [""])
    return list(dict.fromkeys(filter(None, found)))


def _choices(name: str, argument: Any) -> str:
    """The characters of a literal or a small class, or else none."""
    match name, argument:
        case "LITERAL", code:
            return chr(code)
        case "RANGE", (first, last) if last - first < MOST_CHOICES:
            return "".join(map(chr, range(first, last + 1)))
        case "IN", members:
            parts = [_choices(operation.name, member) for operation, member in members]
            return "".join(parts) if all(parts) and sum(map(len, parts)) <= MOST_CHOICES else ""
    return ""


def _few(texts: Iterable[str]) -> list[str]:
    return list(islice(dict.fromkeys(texts), MOST_SPELLINGS))
