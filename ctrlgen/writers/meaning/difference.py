"""One way in which a text departs from its source."""

from dataclasses import dataclass
from typing import Literal

from ctrlgen.errors import quoted

Kind = Literal[
    "name",
    "number",
    "date",
    "negation",
    "condition",
    "warning",
    "hedge",
    "pronoun",
    "value",
    "claim",
    "praise",
]


@dataclass(frozen=True)
class Difference:
    """`words` are the text's where something is invented, and otherwise the source's."""

    change: Literal["changed", "invented", "dropped"]
    kind: Kind
    words: str

    def __str__(self) -> str:
        return f"{self.change} the {self.kind} {quoted(self.words)}"
