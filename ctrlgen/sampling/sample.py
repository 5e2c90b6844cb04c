"""What generation returns."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from ctrlgen.control import Verdict
from ctrlgen.models.state import Evaluations


@dataclass(frozen=True)
class Sample:
    request: int  # which request it answers, from 0
    index: int  # which of that request's samples it is, from 0
    text: str
    tokens: list[str]
    controls: list[Verdict]
    evaluations: Evaluations
    seed: int
    draw: int  # its index before `strict`, `unique` or `novel` dropped any
    candidate: int  # which of that draw's candidates was kept
    reason: str = ""  # why it has no text, if it has none
    dropped: list[str] = field(default_factory=list)  # the source's details that it leaves out

    @property
    def satisfied(self) -> bool:
        """Whether it missed no control."""
        return all(verdict.satisfied is not False for verdict in self.controls)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Score:
    """What the model and the controls make of a text that the user brought."""

    text: str
    fluency: float  # the mean of its tokens' and its end's; at most 0, and higher is better
    controls: list[Verdict]
    tokens: list[str]
    token_fluency: list[float]

    @property
    def satisfied(self) -> bool:
        return all(verdict.satisfied is not False for verdict in self.controls)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Step:
    """One candidate at one denoiser call. The lists have an item for each slot after START."""

    request: int
    draw: int
    candidate: int
    stage: str  # "draft" or "repair"; or "passage", where `words` are all its parts so far
    words: list[str]  # the likeliest word or mark
    confidence: list[float]  # its probability
    noise: list[float]  # from 0 (settled) to 1
    scores: list[tuple[str, float]]  # each control's spec and log-probability
    before: str = ""  # in a passage, the parts that are already written


StepCallback = Callable[[Step], None]
