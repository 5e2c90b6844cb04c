"""The dev-set results as a Markdown page."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from ctrlgen.eval.measure import Result

READINGS = Path(__file__).parent / "readings.tsv"
READ = 50  # samples of a task, the first ones, whose grammar is labelled


class Report(BaseModel):
    model: str  # a digest of the weights; rows from other weights are never kept
    machine: str
    judges: str
    human: dict[str, float]
    results: dict[str, Result] = {}


def grammatical_share(texts: Sequence[str]) -> float | None:
    """By the labels in readings.tsv, or None unless every one of the first 50 texts has one."""
    if not READINGS.exists():
        return None
    with READINGS.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        labels = {row["text"]: row["grammatical"] == "yes" for row in rows}
    read = texts[:READ]
    return sum(labels[t] for t in read) / READ if sum(t in labels for t in read) == READ else None


def markdown(report: Report) -> str:
    human = report.human
    control, text = [], []
    for name, r in report.results.items():
        scores = "; ".join(
            f"{measure} {100 * s.mean:.1f} ({100 * s.interval[0]:.0f}–{100 * s.interval[1]:.0f})"
            for measure, s in r.scores.items()
        )
        calls = f"{r.denoiser_calls:.0f} + {r.classifier_calls:.0f}"
        counts = f"{r.samples} / {r.targets}"
        agreement = _percent(r.verdict_agreement)
        control.append([name, counts, scores or "–", agreement, calls, f"{r.seconds:.2f}"])
        sources = f" ({r.source_perplexity:.2f})" if r.source_perplexity else ""
        v = r.variety
        of_human = f" ({v.of_human:.2f})" if v and v.of_human else ""
        text.append(
            [
                name,
                f"{r.perplexity:.2f}{sources}",
                _percent(grammatical_share(r.texts)),
                f"{v.distinct:.2f}{of_human}" if v else "–",
                f"{v.different:.0f}" if v else "–",
                _percent(r.verbatim),
                f"{r.length_mean:.1f} ± {r.length_deviation:.1f}",
            ]
        )
    control_heads = "Task|Samples / targets|Success, % (95% interval)|Verdict agrees|Calls|Seconds"
    text_heads = (
        "Task|Perplexity (targets' own)|Grammatical|Distinct 4-grams (× human)|Different of 64"
        "|Verbatim|Length"
    )
    return f"""\
# Results on dev targets

Written by `make quality`. [The method](../../docs/evaluation.md) explains each column.
Weights `{report.model}`; {report.judges}; {report.machine}.

## Control and cost

{_table(control_heads, control)}

## Text

Human text has perplexity {human["train perplexity"]:.2f} (train) and \
{human["dev perplexity"]:.2f} (dev).
Training sentences have {human["length mean"]:.1f} ± {human["length deviation"]:.1f} tokens.
Grammar is model-labelled.

{_table(text_heads, text)}
"""


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.0f}%"


def _table(heads: str, rows: Iterable[Sequence[str]]) -> str:
    names = heads.split("|")
    return "\n".join(f"| {' | '.join(row)} |" for row in [names, ["---"] * len(names), *rows])
