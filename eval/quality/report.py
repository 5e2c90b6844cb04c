"""A model's results on its dev set, as a Markdown page."""

from collections.abc import Sequence

from pydantic import BaseModel

from ctrlgen.eval import readings
from ctrlgen.eval.comparison import control_table
from ctrlgen.eval.markdown import escape, number, percent, table
from ctrlgen.eval.measure import Result


class Row(BaseModel):
    result: Result
    machine: str  # where it was timed
    texts: list[str]  # every target's first sample, then every second, and so on
    human: list[str]  # for each that is read: its target's own sentence, or one of its length
    read: int
    questions: tuple[str, ...]


class Report(BaseModel):
    model: str
    weights: str  # their digest; rows from other weights are never kept
    steps: int
    human_perplexity: float
    human_length: tuple[float, float]  # mean and deviation
    rows: dict[str, Row] = {}


def timing_notes(machines: dict[str, str]) -> str:
    tasks: dict[str, list[str]] = {}
    for name, machine in machines.items():
        tasks.setdefault(machine, []).append(name)
    return "\n".join(f"- {', '.join(names)}: {escape(on)}." for on, names in tasks.items())


def share(question: str, items: Sequence[readings.Item]) -> str:
    """A dash, until all of them have been read."""
    readings.queue(question, items)
    return percent(readings.share(question, items))


def _reading(row: Row, question: str) -> str:
    texts = row.texts[: row.read]
    if question == "keeps":
        return f"{question} {share(question, [*zip(texts, row.human, strict=True)])}"
    return f"{question} {share(question, texts)} ({share(question, row.human)})"


def _text_row(name: str, row: Row) -> list[str]:
    r, v = row.result, row.result.variety
    ratio = r.perplexity and r.source_perplexity and r.perplexity / r.source_perplexity
    read = "; ".join(_reading(row, question) for question in row.questions)
    return [
        name,
        f"{number(r.perplexity)} ({number(ratio)})",
        f"{read}; of {row.read}" if row.read else "–",
        number(v.distinct if v else None) + (f" ({v.of_human:.2f})" if v and v.of_human else ""),
        f"{v.different:.0f} ({v.targets})" if v else "–",
        percent(r.verbatim),
        f"{r.length_mean:.1f} ± {r.length_deviation:.1f}",
    ]


def markdown(report: Report) -> str:
    results = {name: row.result for name, row in report.rows.items()}
    judges = sorted({j for r in results.values() for j in [*r.judges, r.teacher] if j})
    heads = (
        "Task|Perplexity (× human)|Model-labelled (human)|Distinct 4-grams (× human)"
        "|Different of 64 (targets)|Verbatim|Length"
    )
    return f"""\
# `{report.model}` on dev targets

Written by `make quality-{report.model}`, by [this method](../../docs/evaluation.md).
Weights `{report.weights}`, after {report.steps:,} steps. Judges: {escape(", ".join(judges))}.

## Control and cost

{control_table(results)}

{timing_notes({name: row.machine for name, row in report.rows.items()})}

## Text

Dev sentences have perplexity {report.human_perplexity:.2f}, and \
{"{:.1f} ± {:.1f}".format(*report.human_length)} tokens.

{table(heads.split("|"), [_text_row(name, row) for name, row in report.rows.items()])}
"""
