"""The benchmarks' results, as a Markdown page."""

from collections.abc import Iterable, Iterator, Sequence

from ctrlgen.eval.benchmarks.rows import OURS
from ctrlgen.eval.benchmarks.scoring import PERPLEXITY, SECONDS, Line
from ctrlgen.eval.benchmarks.tasks import Task
from ctrlgen.eval.markdown import escape, number, table
from ctrlgen.eval.measure import Score
from ctrlgen.eval.readings import READ

LOWER_IS_BETTER = (PERPLEXITY, SECONDS)
UNRANKED = ("BLEU, source",)  # a copy of the source has the best


def page(sections: Iterable[str], teacher: str, machines: Iterable[str], tuning: bool) -> str:
    split = "**These are the tuning inputs, not the benchmarks' own.** " * tuning
    head = (
        f"# Benchmarks\n\n{split}Written by `make benchmarks`; "
        "[the method](../../docs/benchmarks.md) "
        "explains each row. Shares and BLEU are in percent, with a bootstrap 95% interval. Each "
        "input gets one sample.\n\n"
        "- Ours and the masked baseline are held to an automaton, and the prompted one chooses by "
        "the exact check, so *met* alone says little.\n"
        f"- Grammar and sense are model-labelled, blind, on the first {READ} samples. A dash "
        "stands where a figure does not apply, or labels are missing.\n"
        f"- Perplexity is under {escape(teacher)}, which takes no part in generating. Distinct "
        "4-grams are over all of a row's texts.\n"
        f"- Seconds are processor time for one sample: {escape('; '.join(sorted(machines)))}.\n"
        "- Published rows are copied from their papers, and are for all the inputs."
    )
    return "\n\n".join([head, *sections]) + "\n"


def section(task: Task, lines: Sequence[Line]) -> str:
    columns = list(dict.fromkeys(column for line in lines for column in line.figures))
    rows = [
        [line.label, str(line.inputs), *(_cell(line.figures.get(c)) for c in columns)]
        for line in lines
    ]
    for label, figures in {} if task.tuning else task.published.items():
        rows.append([f"{label}, published", "all", *(number(figures.get(c), 1) for c in columns)])
    parts = [
        f"## {task.title}",
        table(["Method", f"Inputs, of {len(task.problems)}", *columns], rows),
        escape(task.note()),
        "\n".join(f"- {escape(sentence)}" for sentence in standings(lines)),
    ]
    return "\n\n".join(filter(None, parts))


def skipped(task: Task, reason: str) -> str:
    return f"## {task.title}\n\nSkipped: {escape(reason)}"


def standings(lines: Sequence[Line]) -> Iterator[str]:
    """Where each baseline beats ours, on the same inputs. Intervals are not consulted."""
    ours = {line.inputs: line for line in lines if line.row == OURS}
    for line in lines:
        if line.row in (None, OURS) or line.inputs not in ours:
            continue
        mine, theirs = _merits(ours[line.inputs]), _merits(line)
        ahead = [column for column, merit in mine.items() if theirs.get(column, merit) > merit]
        if ahead:
            yield f"The {line.row} baseline wins in: {'; '.join(ahead)}."
        else:
            yield f"The {line.row} baseline wins in no column that has both figures."


def _merits(line: Line) -> dict[str, float]:
    """Signed so that higher is better."""
    figures = {c: f.mean if isinstance(f, Score) else f for c, f in line.figures.items()}
    return {
        column: -figure if column in LOWER_IS_BETTER else figure
        for column, figure in figures.items()
        if figure is not None and column not in UNRANKED
    }


def _cell(figure: Score | float | None) -> str:
    return (
        str(figure) if isinstance(figure, Score) else number(figure, 2 if (figure or 0) < 10 else 1)
    )
