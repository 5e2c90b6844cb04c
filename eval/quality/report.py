"""The dev-set results as a Markdown page."""

import csv
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from ctrlgen.eval.comparison import control_table
from ctrlgen.eval.markdown import number, percent, table
from ctrlgen.eval.measure import Result

READINGS = Path(__file__).parent / "readings.tsv"
READ = 50  # samples of a task, the first ones, whose grammar is labelled


class Report(BaseModel):
    model: str  # a digest of the weights; rows from other weights are never kept
    human: dict[str, float]
    results: dict[str, Result] = {}
    machines: dict[str, str] = {}  # where each row was timed
    texts: dict[str, list[str]] = {}  # every target's first sample, then every second, and so on
    sources: dict[str, list[str]] = {}  # the sentences that the first targets were made from


def readings(path: Path) -> list[dict[str, str]]:
    """A row of labels for each text that has been read."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def grammatical_share(texts: Sequence[str]) -> float | None:
    """By the labels in readings.tsv, or None unless every one of the first 50 texts has one."""
    labels = {row["text"]: row["grammatical"] == "yes" for row in readings(READINGS)}
    read = texts[:READ]
    return sum(labels[t] for t in read) / READ if sum(t in labels for t in read) == READ else None


def timing_notes(report: Report) -> str:
    tasks: dict[str, list[str]] = {}
    for name in report.results:
        tasks.setdefault(report.machines[name], []).append(name)
    return "\n".join(f"- {', '.join(names)}: {machine}." for machine, names in tasks.items())


def _text_row(name: str, report: Report) -> list[str]:
    r, v = report.results[name], report.results[name].variety
    grammar = grammatical_share(report.texts[name])
    their_grammar = grammatical_share(report.sources.get(name, []))
    sources = f" ({r.source_perplexity:.2f})" if r.source_perplexity else ""
    of_human = f" ({v.of_human:.2f})" if v and v.of_human else ""
    return [
        name,
        number(r.perplexity) + sources,
        percent(grammar) + (f" ({percent(their_grammar)})" if grammar and their_grammar else ""),
        number(v.distinct if v else None) + of_human,
        f"{v.different:.0f} ({v.targets})" if v else "–",
        percent(r.verbatim),
        f"{r.length_mean:.1f} ± {r.length_deviation:.1f}",
    ]


def markdown(report: Report) -> str:
    human = report.human
    judges = sorted({judge for result in report.results.values() for judge in result.judges})
    heads = (
        "Task|Perplexity (targets' own)|Grammatical (targets' own)|Distinct 4-grams (× human)"
        "|Different of 64 (targets)|Verbatim|Length"
    )
    rows = [_text_row(name, report) for name in report.results]
    return f"""\
# Results on dev targets

Written by `make quality`. [The method](../../docs/evaluation.md) explains each column.
Weights `{report.model}`. Judges: {", ".join([*judges, "the E2E teacher"])}.

## Control and cost

{control_table(report.results)}

{timing_notes(report)}

## Text

Human text has perplexity {human["train perplexity"]:.2f} (train) and \
{human["dev perplexity"]:.2f} (dev).
Training sentences have {human["length mean"]:.1f} ± {human["length deviation"]:.1f} tokens.
Grammar is model-labelled.

{table(heads.split("|"), rows)}
"""
