"""What a task and a method are, and the options of a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, Self

from ctrlgen.eval.figures import Style
from ctrlgen.eval.generations import Write
from ctrlgen.eval.goals import Target
from ctrlgen.eval.measure import Metric, Outputs
from ctrlgen.eval.metrics import Tokens

RESULTS = Path(__file__).parents[1] / "results"
Reported = Mapping[str, tuple[float, Style]]  # figures that cannot be computed from the texts


@dataclass(frozen=True)
class Options:
    """The command's flags. `pages/command.py` describes them."""

    page: str
    tasks: str = "all"
    rows: str | None = None
    profile: str = "quick"
    inputs: int | None = None
    samples: int | None = None
    split: str = "test"
    model: str | None = None
    preset: str = "default"
    writer: str | None = None
    teacher: str | None = None
    runs: Path = Path("runs")
    out: Path = RESULTS
    workers: int = 1
    against: str | None = None
    paired: bool = False
    reread: bool = False


class Corpus(NamedTuple):
    """Human sentences of a task's kind: to compare samples with, and to train baselines on."""

    train: Callable[[], Sequence[Tokens]] = tuple
    dev: Callable[[], Sequence[Tokens]] = tuple


@dataclass(frozen=True)
class Task:
    """Inputs with their controls, and the metrics that score what is written for them."""

    name: str
    model: str
    targets: Callable[[], Sequence[Target]]
    metrics: Sequence[Metric]
    readings: Sequence[Metric] = ()  # model-labelled metrics, applied only to generated texts
    tuning: Callable[[], Sequence[Target]] = tuple  # other targets, for choosing settings
    teacher: str | None = None  # the judge of perplexity
    corpus: Corpus = field(default_factory=Corpus)

    inputs: int | None = None  # how many of the targets are run; None for all
    spread: bool = False  # whether those are evenly spaced, instead of the first ones
    samples: int = 1  # a target
    varied: int = 0  # this many targets get further samples, to measure variety
    varied_samples: int = 64
    # The samples that are made, timed and cached together. With 1, each request is made alone,
    # and one that is refused counts as an empty text.
    batch: int = 50

    title: str = ""
    note: Callable[[Outputs], str] = lambda _: ""  # printed under its table
    shown: int = 0  # this many of the first samples are printed

    def __post_init__(self) -> None:
        object.__setattr__(self, "targets", cache(self.targets))

    def chosen(self) -> tuple[list[int], list[int]]:
        """The indices of the targets that are run, and of those that get further samples."""
        total = len(self.targets())
        count = min(self.inputs or total, total)
        if not self.spread:
            return [*range(count)], [*range(min(self.varied, count))]
        run = [i * total // count for i in range(count)]
        return run, sorted({run[count * (k + 1) // (self.varied + 1)] for k in range(self.varied)})

    @property
    def kinds(self) -> list[str]:
        """Of a target's goals, such as "semantic" and "pos"."""
        return [goal.name for goal in self.targets()[0].goals]

    def for_tuning(self, inputs: int | None) -> Self:
        return replace(
            self, targets=self.tuning, readings=(), inputs=inputs, spread=False, shown=50
        )


class Prepared(NamedTuple):
    """A method that is ready to write for one task."""

    write: Write  # it is sent to worker processes, with all that it refers to
    key: object = None  # with `note`, all that its texts depend on, besides source code and targets
    note: str = ""  # its size, its budget and what was tuned
    weights: str = ""  # the name and digest of the ctrlgen model
    reported: Reported = {}  # noqa: RUF012


class Method(NamedTuple):
    name: str  # for --rows, which also takes the part before a dot
    label: str
    prepare: Callable[[Task, Options], Prepared]  # loads, trains or tunes what it needs
    kind: Literal["ours", "baseline", "human"] = "ours"


class Row(NamedTuple):
    task: Task
    method: Method
