"""What a control settles before sampling starts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Gap:
    """A stretch of a template for the model to write."""

    shortest: int = 1
    longest: int | None = None


Template = tuple[str | Gap, ...]


def given_texts(template: Template | None) -> list[str]:
    """What stands between the gaps."""
    return [item for item in template or () if isinstance(item, str)]


@dataclass(frozen=True)
class Layout:
    """Lengths count the tokens of the whole text. Every field may be left out.

    A canvas that fits its sentence decides the length before any gradient can, so a control that
    needs room must ask for it here.
    """

    shortest: int = 1
    longest: int | None = None
    # A relative weight for each length, multiplied into the training corpus's own spread.
    # With one, a sample's candidates try different lengths.
    favour: Callable[[int], float] | None = None
    # The whole text as gaps and given pieces. A piece is printed as typed, whatever its words.
    template: Template | None = None
    # Words never to be written, in any letter case.
    banned: frozenset[str] = frozenset()
    # Phrases that the control's constraint asks for, to be printed as typed. With a stand-in, which
    # is a word that the model knows, a phrase is read as that word and fills one slot.
    phrases: Mapping[str, str | None] = field(default_factory=dict)
    # A text to start from and edit, in place of a blank canvas. Scores are then compared in sum,
    # so the control's `score` must charge for what is cut.
    start: str | None = None
    # Tokens that the control needs for itself. Texts are seldom shorter than all of those together,
    # with a sentence around them.
    room: int = 0
