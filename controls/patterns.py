"""Regular expressions as automata over characters: Thompson's construction, from Python's parse.

`re` itself decides what each character class and each anchor matches, so a pattern means what it
means to `re.fullmatch`. The sets of nodes that are the automaton's states are made only as they
are reached, each as the bits of an integer.
"""

import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from ctrlgen import InputError
from ctrlgen.constraints import Printed

LONGEST = 2000  # characters
MOST_NODES = 5000  # with every repeat written out
END = 0  # the node of a whole match
_REFUSED = {
    "GROUPREF": r"a back reference, such as \1",
    "GROUPREF_EXISTS": "a condition on a group, such as (?(1)a|b)",
    "ASSERT": "looking ahead or behind, as in (?=a) and (?<=a)",
    "ASSERT_NOT": "looking ahead or behind, as in (?!a) and (?<!a)",
    "ATOMIC_GROUP": "an atomic group, such as (?>a)",
    "POSSESSIVE_REPEAT": "a possessive repeat, such as a*+",
}


class Place(NamedTuple):
    nodes: int  # those that read the last character
    last: str  # that character, as anchors see it; "" at the start
    matched: bool  # whether the text may end here


class Character(NamedTuple):
    nodes: int  # those that can read it
    seen_as: str  # one that no anchor tells from it


def parsed(pattern: str, any_case: bool = False) -> Any:
    """Python's tree: a list of (operation, argument)."""
    if not 0 < len(pattern) <= LONGEST:
        raise InputError(f"give a regular expression of at most {LONGEST} characters.")
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return _parser.parse(pattern, re.ASCII | re.IGNORECASE * any_case)
    except (re.error, OverflowError, ValueError) as error:
        raise InputError(f"this is not a regular expression: {error}.") from error


@lru_cache(maxsize=64)
def compiled(pattern: str, any_case: bool = False) -> Printed:
    """An automaton for whole matches."""
    try:
        graph = _Graph(parsed(pattern, any_case))
    except RecursionError:
        raise InputError("this pattern's groups are nested too deeply.") from None
    return Printed(graph.start, graph.step, lambda place: place.matched, graph.kind)


class _Graph:
    """A node reads one character, or tests an anchor, or only leads on to others."""

    def __init__(self, tree: Any) -> None:
        self.onward: list[list[int]] = [[]]
        self.readers: dict[re.Pattern[str], int] = {}  # the nodes of each character class
        self.anchors: dict[int, re.Pattern[str]] = {}
        self.kind = lru_cache(maxsize=1 << 12)(self._kind)
        self.reach = lru_cache(maxsize=1 << 12)(self._reach)
        first = 1 << self._node(self._sequence(tree, tree.state.flags, END))
        self.reading = sum(self.readers.values())
        self.start = Place(first, "", self._ends(first, ""))

    def step(self, place: Place, character: Character) -> Place | None:
        seen_as = character.seen_as
        nodes = ending = self.reach(place.nodes, place.last, seen_as * 2) & character.nodes
        if seen_as == "\n":  # `$` also holds before a line break, if nothing comes after that
            ending = self.reach(place.nodes, place.last, seen_as) & character.nodes
        return Place(nodes, seen_as, self._ends(ending, seen_as)) if ending else None

    def _ends(self, nodes: int, last: str) -> bool:
        return bool(self.reach(nodes, last, "") & 1 << END)

    def _kind(self, character: str) -> Character:
        nodes = sum(nodes for reader, nodes in self.readers.items() if reader.match(character))
        if not self.anchors or not re.match(r"[\w\n]", character):
            return Character(nodes, " ")
        return Character(nodes, "\n" if character == "\n" else "a" if character.isascii() else "é")

    def _reach(self, nodes: int, before: str, after: str) -> int:
        """The nodes that follow these with no character read, at a place between two strings."""
        waiting, reached = [onward for node in _bits(nodes) for onward in self.onward[node]], 0
        while waiting:
            node = waiting.pop()
            if not (reached | self.reading) >> node & 1:
                anchor = self.anchors.get(node)
                if not anchor or anchor.match(before + after, len(before)):
                    waiting += self.onward[node]
            reached |= 1 << node
        return reached

    def _node(self, *onward: int) -> int:
        if len(self.onward) > MOST_NODES:
            raise InputError(
                f"with its repeats written out, this pattern has over {MOST_NODES:,} parts. "
                "Use smaller counts."
            )
        self.onward.append(list(onward))
        return len(self.onward) - 1

    def _sequence(self, items: Any, flags: int, then: int) -> int:
        """The first node of these items, whose last leads to `then`."""
        for item in reversed(list(items)):
            then = self._item(item, flags, then)
        return then if items else self._node(then)

    def _item(self, item: Any, flags: int, then: int) -> int:
        match item[0].name, item[1]:
            case "BRANCH", (_, branches):
                return self._node(*(self._sequence(items, flags, then) for items in branches))
            case "SUBPATTERN", (_, added, removed, items):
                return self._sequence(items, _compiler._combine_flags(flags, added, removed), then)
            case "MAX_REPEAT" | "MIN_REPEAT", (least, most, items):
                return self._repeat(items, least, most, flags, then)
            case name, _ if name in _REFUSED:
                raise InputError(f"a pattern cannot use {_REFUSED[name]}.")
            case "AT", _:
                self.anchors[node := self._node(then)] = _alone(item, flags)
            case _:
                reader, node = _alone(item, flags), self._node(then)
                self.readers[reader] = self.readers.get(reader, 0) | 1 << node
        return node

    def _repeat(self, items: Any, least: int, most: int, flags: int, then: int) -> int:
        node = self._node(then)
        if most == _parser.MAXREPEAT:
            self.onward[node].append(self._sequence(items, flags, node))
        else:
            for _ in range(most - least):
                node = self._node(self._sequence(items, flags, node), then)
        for _ in range(least):
            node = self._sequence(items, flags, node)
        return node


def _alone(item: Any, flags: int) -> re.Pattern[str]:
    """One character class or anchor as a pattern. Equal items give equal patterns."""
    return _compiler.compile(_parser.SubPattern(_parser.State(), [item]), flags)


def _bits(number: int) -> Iterator[int]:
    while number:
        yield (bit := number.bit_length() - 1)
        number ^= 1 << bit
