"""Markdown tables. Their cells are escaped, so that any text stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from ctrlgen.eval.figures import Figures
from ctrlgen.eval.measure import Outputs

Cells = dict[str, str]  # one row, by column name


def table(rows: Sequence[Mapping[str, object]]) -> str:
    """It has every column that any row has, with a dash where a row lacks it."""
    heads: list[str] = []
    for before, head in (pair for row in rows for pair in pairwise([None, *row])):
        if head is not None and head not in heads:
            heads.insert(0 if before is None else heads.index(before) + 1, head)
    lines = [heads, ["---"] * len(heads), *([str(row.get(h, "–")) for h in heads] for row in rows)]
    return "\n".join(f"| {' | '.join(map(escape, line))} |" for line in lines)


def escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def cells(figures: Figures, *parts: str) -> Cells:
    return {name: str(f) for part in parts for name, f in figures.items() if f.style.part == part}


def size(outputs: Outputs) -> Cells:
    targets = {generation.target for generation in outputs.generations}
    return {"Samples / targets": f"{len(outputs.generations)} / {len(targets)}"}


def overview(head: str, rows: Iterable[tuple[str, Outputs, Figures]]) -> str:
    """Two tables, for rows whose goals differ. Each row's success figures share one cell."""
    control, text = [], []
    for name, outputs, figures in rows:
        scores = "; ".join(map(" ".join, cells(figures, "success").items())) or "–"
        success = {"Success, % (95% interval)": scores}
        control.append({head: name} | size(outputs) | success | cells(figures, "cost"))
        text.append({head: name} | cells(figures, "text"))
    return f"{table(control)}\n\n{table(text)}"
