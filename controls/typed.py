"""How a word or phrase that the user typed is recognised, and how it is written.

Verdicts are generous: every kind of quote, dash and accent counts alike, and typed lower case
matches any case. The sampler is stricter, so that it writes a name or a literal as typed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain

from ctrlgen.automata.typography import OverPieces
from ctrlgen.constraints import Printed
from ctrlgen.text.pieces import Piece
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.words import DASHES, plainer

# For each character of a phrase: that character, and whether it matches in any letter case.
Spelling = tuple[tuple[str, bool], ...]
_JOINERS = frozenset("$£€#%-/")  # words of the vocabulary that are printed against a neighbour
_ONE_DASH = str.maketrans(dict.fromkeys(DASHES, "-"))


@dataclass(frozen=True)
class AsTyped(Printed):
    """Steps through the strict spellings, and leaves verdicts to the generous ones."""

    generous: Printed = field(kw_only=True)

    def accepts(self, text: str) -> bool:
        return self.generous.accepts(_plain(text))


def as_typed(phrases: Iterable[str], reader: Callable[[frozenset[Spelling]], Printed]) -> Printed:
    """`reader` makes an automaton that looks for any one of some spellings."""
    phrases = list(phrases)
    generous = frozenset(tuple((c, not c.isupper()) for c in _plain(p)) for p in phrases)
    return AsTyped(**vars(reader(frozenset(map(_strict, phrases)))), generous=reader(generous))


def matched(character: str, spellings: Iterable[Spelling]) -> frozenset[tuple[str, bool]]:
    """Those characters of the spellings that this one can stand for."""
    plain = " " if character.isspace() else _plain(character)
    alike = {(c, any_case) for c in (character, plain) for any_case in (False, True)}
    return frozenset({*alike, (plain.lower(), True)}.intersection(chain(*spellings)))


def unjoined(phrases: Iterable[str]) -> OverPieces:
    """The model puts no sign or hyphen against these phrases, as in "$Acme" or "Acme-style".

    Nor does it write a sign that they hold, so each of those comes from the phrase as typed.
    """
    tokens = [tokenize(phrase.lower()) for phrase in phrases]
    held = _JOINERS.intersection("".join(map("".join, tokens)))
    firsts, lasts = {phrase[0] for phrase in tokens}, {phrase[-1] for phrase in tokens}

    def kind(piece: Piece) -> tuple[str, ...]:
        """What it shows on its left and on its right, if it may be written."""
        if piece.text in _JOINERS and not piece.typed:
            sides = "joiner" * (not piece.before), "joiner" * (piece.after == "")
            return () if piece.text in held else sides
        word = piece.text.lower()
        return "phrase" * (word in firsts), "phrase" * (word in lasts)

    def step(last: str, sides: tuple[str, ...]) -> str | None:
        return sides[1] if sides and {last, sides[0]} != {"joiner", "phrase"} else None

    return OverPieces("", step, kind=kind)  # type: ignore[arg-type]


def _strict(phrase: str) -> Spelling:
    """A phrase with a capital or a digit may be a name, so all of it keeps its letter case.

    Any other may gain a capital at its start alone, so "AT&T" is not written for "at".
    """
    is_plain = not any(c.isupper() or c.isdigit() for c in phrase)
    return tuple((c, is_plain and not i) for i, c in enumerate(" ".join(phrase.split())))


def _plain(text: str) -> str:
    return " ".join(plainer(text).translate(_ONE_DASH).split())
