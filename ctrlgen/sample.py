"""What generation returns."""

from dataclasses import asdict, dataclass
from typing import Any

from ctrlgen.state import Evaluations


@dataclass(frozen=True)
class Verdict:
    spec: str  # the control, as `--control` would take it
    satisfied: bool
    exact: bool  # false where a classifier only estimates it


@dataclass(frozen=True)
class Sample:
    request: int  # which request it answers, from 0
    index: int  # which of that request's samples it is, from 0
    text: str
    tokens: list[str]
    controls: list[Verdict]
    evaluations: Evaluations
    seed: int

    @property
    def satisfied(self) -> bool:
        """Whether it met every control."""
        return all(verdict.satisfied for verdict in self.controls)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return self.text
