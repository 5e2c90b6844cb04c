"""The table as a Markdown page."""

from collections.abc import Iterator, Sequence

from ctrlgen.eval.benchmarks import anlg
from ctrlgen.eval.markdown import escape, number, percent, table
from ctrlgen.eval.measure import Variety
from ctrlgen.eval.table import published
from ctrlgen.eval.table.benchmark import INFILL
from ctrlgen.eval.table.rows import ROWS
from ctrlgen.eval.table.scoring import Cell, Table
from ctrlgen.eval.table.standings import baselines_ahead
from ctrlgen.eval.table.studies import Studies

PREAMBLE = """\
# The paper's tables, measured

Written by `make eval-table`; [the method](../../docs/evaluation.md) explains each column. Scores
are percentages, with 95% intervals over targets. Rows marked *published* are from Li et al. 2022,
under other judges, so a small difference from them means nothing.

† pins the length, and repairs and selects by the model's own scores. The row to hold against the
published Diffusion-LM is *guidance only*.

![Control against fluency](table.png)"""
_TEXT = ["Perplexity", "… per BPE token", "Distinct 4-grams", "… in 64 samples", "Verbatim"]
_COST = ["Calls", "Seconds", "Samples / targets", "Source"]


def markdown(results: Table) -> str:
    sections = [PREAMBLE]
    for task, cells in results.tasks.items():
        body = _infilling(cells) if task == INFILL else _control(task, cells)
        sections += [f"## {task.replace('-', ' + ')}", body, _notes(task, cells)]
    return "\n\n".join([*sections, *_studies(results.studies)]) + "\n"


def _control(task: str, cells: Sequence[Cell]) -> str:
    measures = list(dict.fromkeys(name for cell in cells for name in cell.result.scores))
    rows = []
    for cell in cells:
        r = cell.result
        rows.append(
            [
                ROWS[cell.row].label,
                *(str(r.scores.get(name, "–")) for name in measures),
                number(r.perplexity),
                number(cell.bpe_perplexity),
                number(r.distinct),
                _variety(r.variety),
                percent(r.verbatim),
                *_cost(cell),
            ]
        )
    for method, (*scores, perplexity) in published.CONTROL.get(task, {}).items():
        known = dict(zip(map(published.MEASURES.get, task.split("-")), scores, strict=True))
        figures = [number(known.get(name), 1) for name in measures]
        unknown = ["–"] * (len(_TEXT) - 2 + len(_COST))
        rows.append([f"{method} (published)", *figures, "–", number(perplexity), *unknown])
    return table(["Method", *measures, *_TEXT, *_COST], rows)


def _variety(variety: Variety | None) -> str:
    if variety is None:
        return "–"
    of_human = f" ({variety.of_human:.2f} × human)" if variety.of_human else ""
    return f"{variety.distinct:.2f}{of_human}; {variety.different:.0f} differ"


def _infilling(cells: Sequence[Cell]) -> str:
    names = list(cells[0].overlaps)
    ours = [[ROWS[c.row].label, *(str(c.overlaps[n]) for n in names), *_cost(c)] for c in cells]
    theirs = [
        [f"{method} (published)", *(number(figures.get(n), 1) for n in names), *["–"] * len(_COST)]
        for method, figures in published.INFILLING.items()
    ]
    return table(["Method", *names, *_COST], ours + theirs)


def _cost(cell: Cell) -> list[str]:
    r = cell.result
    return [
        "{:.0f} + {:.0f}".format(*r.calls) if any(r.calls) else "–",
        number(r.seconds or None),
        f"{r.samples} / {r.targets}",
        "generated" if cell.fresh else "rescored",
    ]


def _notes(task: str, cells: Sequence[Cell]) -> str:
    judges = sorted({judge for cell in cells for judge in cell.result.judges})
    notes: dict[str, list[str]] = {}
    for cell in filter(lambda cell: cell.note, cells):
        notes.setdefault(f"{cell.note}; {cell.machine}", []).append(ROWS[cell.row].label)
    lines = [
        f"Ahead of the default row in {measure}: {'; '.join(ROWS[row].label for row in rows)}."
        for measure, rows in baselines_ahead(task, cells).items()
    ]
    lines += [anlg.SCORER] * (task == INFILL)
    lines += [f"Judged by {' and '.join(judges)}."] * bool(judges)
    lines += [f"{'; '.join(labels)}: {note}." for note, labels in notes.items()]
    return "\n".join(f"- {escape(line)}" for line in lines)


def _studies(studies: Studies) -> Iterator[str]:
    if studies.likelihood:
        theirs = {f"{name}, published": nats for name, nats in published.LIKELIHOOD.items()}
        rows = [[name, number(nats)] for name, nats in (studies.likelihood | theirs).items()]
        yield from ("## Likelihood", table(["Model", "Nats a token, on dev text"], rows))
    if studies.ablation:
        rows = [
            [name, f"{v.steps:,}", number(v.perplexity), number(v.distinct), number(v.length, 1)]
            for name, v in studies.ablation.items()
        ]
        yield "## Ablation"
        yield (
            f"One run of {studies.ablation_minutes:g} minutes each, and 64 samples of 50 steps "
            "with no repair or selection. Trust large differences only."
        )
        yield table(["Variant", "Steps", "Perplexity", "Distinct 4-grams", "Length"], rows)
