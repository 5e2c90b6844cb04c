"""A target is one input of a task. Its goals are its controls, each with a judge."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from ctrlgen import Bundle, Control, InputError, controls
from ctrlgen.classifiers.charts import Chart, Span
from ctrlgen.control import automata_of, writes
from ctrlgen.controls.fields import match_field, match_value
from ctrlgen.eval import e2e
from ctrlgen.eval.labellers import PARSER, TAGGER, Labeller
from ctrlgen.eval.meaning import expresses
from ctrlgen.eval.metrics import Tokens, bracket_f1, tag_accuracy
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.brief import Brief


class Goal(ABC):
    spec: str
    labellers: Sequence[Labeller] = ()  # those that judge it
    fixes_syntax = False  # if so, too few human sentences meet it to compare variety with

    @property
    def name(self) -> str:
        return self.spec.partition("=")[0].partition("@")[0].strip().lower()

    @abstractmethod
    def met(self, tokens: Tokens) -> bool:
        """Whether one text meets it in full."""

    def scores(self, texts: Sequence[Tokens]) -> dict[str, float]:
        """Scores from 0 to 1 for one target's texts, by measure."""
        return {self.name: fmean(map(self.met, texts))}


class Instruction(NamedTuple):
    """What a writer needs for a target, besides its controls."""

    matches: Sequence[str] = ()  # regular expressions that the masked baseline's text must match
    avoids: Sequence[str] = ()  # and those that it must not
    prompt: str = ""  # what to write, where the controls do not say
    brief: Brief | None = None  # for the baselines, in place of the one that the controls give


class Target(NamedTuple):
    goals: Sequence[Goal]
    source: Tokens | None = None  # the human sentence that it was made from
    controls: Sequence[Control | str] = ()  # what ctrlgen is given, if not the goals' specs
    instruction: Instruction = Instruction()
    context: str = ""  # shown beside the text, in readings that need it
    references: Sequence[str] = ()
    others: Mapping[str, str] = {}  # texts by people or by other systems, to be scored like ours
    quoted: Sequence[str] = ()  # benchmark text that samples repeat, and that must not be saved
    name: str = ""  # for a page that prints samples
    data: Any = None  # whatever else the task's metrics need

    @property
    def specs(self) -> list[str]:
        return [goal.spec for goal in self.goals]

    @property
    def request(self) -> Sequence[Control | str]:
        return self.controls or self.specs

    def prompted(self) -> "Target":
        """With its instruction's prompt among its controls."""
        prompt = self.instruction.prompt
        return self._replace(controls=[f"prompt={prompt}", *self.request]) if prompt else self

    def met(self, tokens: Tokens) -> bool:
        return all(goal.met(tokens) for goal in self.goals)


@dataclass
class CheckedGoal(Goal):
    """Any control, with a function that says whether a text meets it."""

    spec: str
    check: Callable[[Tokens], bool | None]

    def met(self, tokens: Tokens) -> bool:
        return bool(self.check(tokens))


@dataclass
class LengthGoal(Goal):
    length: int

    def __post_init__(self) -> None:
        self.spec = f"length={self.length}"

    def met(self, tokens: Tokens) -> bool:
        return len(tokens) == self.length

    def scores(self, texts: Sequence[Tokens]) -> dict[str, float]:
        near = fmean(abs(len(tokens) - self.length) <= 2 for tokens in texts)
        return super().scores(texts) | {"length within 2": near}


@dataclass
class SemanticGoal(Goal):
    values: Mapping[str, str]

    def __post_init__(self) -> None:
        self.spec = controls.Semantic(self.values).spec

    def met(self, tokens: Tokens) -> bool:
        return all(expresses(tokens, *pair) for pair in self.values.items())

    def scores(self, texts: Sequence[Tokens]) -> dict[str, float]:
        """The paper looks for a substring, so its "no" is found in "not"."""
        wanted = [" ".join(tokenize(value)) for value in self.values.values()]
        found = fmean(all(value in " ".join(tokens) for value in wanted) for tokens in texts)
        return super().scores(texts) | {"substring": found}


@dataclass
class PosGoal(Goal):
    tags: Sequence[str]
    open_ended: bool = False
    # Further measures, by name: a tagger, and the tags that it should find.
    beside: Mapping[str, tuple[Labeller, Sequence[str]]] = field(default_factory=dict)
    fixes_syntax = True

    def __post_init__(self) -> None:
        self.spec = controls.Pos([*self.tags] + ["..."] * self.open_ended).spec
        self.labellers = [TAGGER, *(tagger for tagger, _ in self.beside.values())]

    def met(self, tokens: Tokens) -> bool:
        fits = self.open_ended or len(tokens) == len(self.tags)
        return fits and tag_accuracy(TAGGER([tokens])[0], self.tags) == 1

    def scores(self, texts: Sequence[Tokens]) -> dict[str, float]:
        measures = {"tags": (TAGGER, self.tags), **self.beside}
        return {
            name: fmean(tag_accuracy(found, wanted) for found in tagger(texts))
            for name, (tagger, wanted) in measures.items()
        } | {"all tags": fmean(map(self.met, texts))}


@dataclass
class TreeGoal(Goal):
    chart: Chart
    labellers = (PARSER,)
    fixes_syntax = True

    def __post_init__(self) -> None:
        self.spec, self.marks = f"tree={self.chart}", self.chart.brackets()

    def met(self, tokens: Tokens) -> bool:
        return PARSER([tokens]) == [self.chart]

    def scores(self, texts: Sequence[Tokens]) -> dict[str, float]:
        length = self.chart.length
        found = PARSER([[*tokens, *["."] * length][:length] for tokens in texts])
        f1 = bracket_f1((chart, self.chart) for chart in found)
        return {"tree F1": f1, "whole tree": fmean(map(self.met, texts))}


@dataclass
class SpanGoal(Goal):
    span: Span
    label: str
    labellers = (PARSER,)

    def __post_init__(self) -> None:
        self.spec = controls.Span(*self.span, self.label).spec

    def met(self, tokens: Tokens) -> bool:
        return PARSER([tokens])[0].labels.get(self.span) == self.label


def goal_of(spec: str, bundle: Bundle | None = None) -> Goal:
    """The judge for a control as it is typed. `semantic` is judged for E2E's fields only."""
    control = parse_control(spec, bundle)
    if bundle:
        control.setup(bundle)
    goal = _goal(control)
    goal.spec = spec
    return goal


def asking(*specs: str) -> Target:
    return Target([goal_of(spec) for spec in specs])


def _goal(control: Control) -> Goal:
    if isinstance(control, controls.Pos):
        return PosGoal(control.tags, control.open_ended)
    if isinstance(control, controls.Tree):
        return TreeGoal(control.chart)
    if isinstance(control, controls.Span):
        return SpanGoal(control.span, control.label)
    if isinstance(control, controls.Semantic):
        pairs = [(match_field(name, e2e.FIELDS), value) for name, value in control.pairs]
        return SemanticGoal({f: match_value(value, f, e2e.values(f)) for f, value in pairs})
    if isinstance(control, controls.Length) and control.shortest == control.longest:
        return LengthGoal(control.shortest)
    if control.partial or not (writes(control, "check") or automata_of(control)):
        raise InputError(f"the {control.name} control has no check of its own. Give it a judge.")
    return CheckedGoal(control.spec, control.check)
