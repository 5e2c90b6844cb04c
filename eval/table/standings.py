"""Where a baseline does better than the default row."""

from collections.abc import Sequence

from ctrlgen.eval.table.rows import ROWS
from ctrlgen.eval.table.scoring import Cell


def baselines_ahead(task: str, cells: Sequence[Cell]) -> dict[str, list[str]]:
    """For each measure in which any baseline leads, those rows. Intervals are not consulted."""
    merits = {cell.row: _merits(task, cell) for cell in cells}
    ours = merits.get("default", {})
    rivals = {row: found for row, found in merits.items() if ROWS[row].kind == "baseline"}
    ahead = {
        name: [row for row, theirs in rivals.items() if theirs.get(name, merit) > merit]
        for name, merit in ours.items()
    }
    return {name: rows for name, rows in ahead.items() if rows}


def _merits(task: str, cell: Cell) -> dict[str, float]:
    """Its figures, signed so that higher is better."""
    result = cell.result
    merits = {name: score.mean for name, score in cell.overlaps.items()}
    merits = merits or {"success": result.success(task)}
    if result.perplexity:
        merits["perplexity"] = -result.perplexity
    if result.variety:
        merits["distinct 4-grams of 64 samples"] = result.variety.distinct
    return merits | {"speed": -result.seconds}
