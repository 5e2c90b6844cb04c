"""From saved runs to the lines of a table, and paired comparisons between two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ctrlgen.eval.comparison import training_text
from ctrlgen.eval.figures import Figure, Figures
from ctrlgen.eval.generations import Generation, by_target, in_turn
from ctrlgen.eval.harness.cache import EVAL, remember
from ctrlgen.eval.harness.saved import Run
from ctrlgen.eval.harness.task import Options, Row, Task
from ctrlgen.eval.measure import Outputs, cost, measure
from ctrlgen.eval.teacher import FluencyJudge, HubTeacher, Teacher


class Line(NamedTuple):
    row: Row
    label: str
    run: Run | None  # None for texts that came with the task
    outputs: Outputs
    figures: Figures


@cache
def load_teacher(name: str) -> FluencyJudge:
    return Teacher.load() if name == Teacher.name else HubTeacher(name)


def outputs_of(task: Task, run: Run, options: Options) -> Outputs:
    return Outputs(
        run.targets(task),
        run.generations,
        load_teacher(task.teacher) if task.teacher else None,
        training_text(task.model),
        run.varied,
        partial(remember, options.runs, code=(EVAL,)),
        options.reread,
    )


def score(row: Row, run: Run, options: Options) -> Line:
    (task, method), outputs = row, outputs_of(row.task, run, options)
    metrics = [*task.metrics, *task.readings, *[cost] * (method.kind != "human")]
    figures = measure(outputs, metrics) if run.generations else {}
    figures |= {name: Figure.mean([value], style) for name, (value, style) in run.reported.items()}
    return Line(row, method.label, run, outputs, figures)


def others(line: Line) -> Iterator[Line]:
    """The texts that came with the task, such as references, on the same targets as `line`.

    They get no readings, because a label is committed together with its text.
    """
    for label in line.outputs.targets[0].others:
        texts = {
            i: line.outputs.targets[i].others[label] for i in by_target(line.outputs.generations)
        }
        generations = [Generation(target=i, text=text) for i, text in texts.items()]
        outputs = replace(line.outputs, generations=generations, varied=())
        yield Line(line.row, label, None, outputs, measure(outputs, line.row.task.metrics))


def shared(run: Run, other: Run) -> Run:
    """`run`, cut down to the samples that `other` also has."""

    def cut(mine: Sequence[Generation], theirs: Sequence[Generation]) -> list[Generation]:
        groups, most = by_target(mine), by_target(theirs)
        return in_turn(g for i in groups for g in groups[i][: len(most.get(i, ()))])

    varied = cut(run.varied, other.varied) if other.varied else run.varied
    generations = cut(run.generations, other.generations)
    reported = run.reported if len(generations) == len(run.generations) else {}  # of the whole run
    return run.model_copy(
        update={"generations": generations, "varied": varied, "reported": reported}
    )


class Change(NamedTuple):
    before: Figure
    after: Figure
    difference: str  # with its 95% interval
    verdict: str  # "better", "worse" or "changed" where that interval excludes 0; or else ""


def changes(row: Row, before: Run, after: Run, options: Options) -> dict[str, Change]:
    """For each figure that both runs have, on the samples that both have."""
    old = score(row, shared(before, after), options).figures
    new = score(row, shared(after, before), options).figures
    return {
        name: _change(old[name], figure)
        for name, figure in new.items()
        if name in old and figure.known and old[name].known
    }


def _change(before: Figure, after: Figure) -> Change:
    (difference, interval), style = after.minus(before), after.style
    scale, digits = (100, max(style.digits, 1)) if style.percent else (1, style.digits)
    text, *ends = (f"{scale * x:+z.{digits}f}" for x in (difference, *(interval or ())))
    if interval is None:
        return Change(before, after, text, "")
    low, high = (round(end, 9) for end in interval)  # so that rounding errors count as 0
    sign = (low > 0) - (high < 0)
    verdict = {1: "better", -1: "worse", 0: "changed"}[sign * style.better] if sign else ""
    return Change(before, after, f"{text} ({' to '.join(ends)})", verdict)
