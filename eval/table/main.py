"""Generate some rows of the paper's tables, rescore the others, and write the tables out."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from tqdm import tqdm

from ctrlgen import CtrlgenError
from ctrlgen.devices import keep_freed_memory
from ctrlgen.errors import unknown
from ctrlgen.eval.plots import scatter
from ctrlgen.eval.table.benchmark import INFILL, PAPER
from ctrlgen.eval.table.render import markdown
from ctrlgen.eval.table.rows import ROWS, Models
from ctrlgen.eval.table.runs import Extent, Run, make_run
from ctrlgen.eval.table.scoring import PieceCounter, Table, gpt2_pieces, run_path, score_all
from ctrlgen.eval.table.studies import STUDIES, Studies
from ctrlgen.eval.table.workers import Workers, default_count
from ctrlgen.files.atomic import write_atomically

RESULTS = Path(__file__).parent.parent / "results"


def regenerate(
    models: Models,
    rows: Sequence[str],
    tasks: Sequence[str],
    full: bool,
    folder: Path,
    processes: int = 1,
) -> list[tuple[str, str]]:
    """Write these rows' runs into `folder`, and say which (row, task) pairs they were."""
    targets = {name: task.targets for name, task in models.benchmark.tasks.items()}
    work = {
        (row, task): Extent.of(ROWS[row], task, len(targets[task]()), full)
        for task in tasks
        for row in rows
        if row in ROWS and task in ROWS[row].tasks
    }
    for row, task in work:
        if ROWS[row].kind == "ours":  # a model that lacks a control fails now
            models.lm(task).plan(targets[task]()[0].specs)
    if work:
        seconds = sum(
            extent.size * _pace(folder, row, task) / (processes if ROWS[row].kind == "ours" else 1)
            for (row, task), extent in work.items()
        )
        trains = any(ROWS[row].kind == "baseline" for row, _ in work)
        more = ", after training any baseline that is not in the cache" * trains
        print(f"Generating takes about {seconds / 60:.0f} minutes{more}.", file=sys.stderr)
    total = sum(extent.size for extent in work.values())
    with Workers(processes) as shared, tqdm(total=total, unit="sample", disable=not work) as bar:
        for (row, task), extent in work.items():
            bar.set_description(f"{task}, {row}")
            method, chunks = ROWS[row].prepare(models, task), models.cache / "chunks" / row
            workers = shared if ROWS[row].kind == "ours" else Workers()
            run = make_run(method, targets[task](), extent, chunks, workers, bar)
            run = run.gaps_only(targets[task]()) if task == INFILL else run
            run.save(run_path(folder, row, task))
    for name in filter(STUDIES.__contains__, rows):
        studies = Studies.load(folder)
        STUDIES[name](models, studies)
        studies.save(folder)
    return list(work)


def _pace(folder: Path, row: str, task: str) -> float:
    """Seconds a sample: as last measured, if it has been."""
    path = run_path(folder, row, task)
    if not path.exists():
        return ROWS[row].pace(task)
    return fmean(g.seconds for g in Run.load(path).generations)


def publish(
    models: Models, folder: Path, fresh: Sequence[tuple[str, str]], pieces: PieceCounter | None
) -> Table:
    results = score_all(models.benchmark, folder, fresh, pieces)
    if not results.tasks and results.studies == Studies():
        raise CtrlgenError(f"{folder} holds no generations to score. Run `make eval-table`.")
    panels = {
        task: {
            ROWS[cell.row].label: (perplexity, 100 * cell.result.success(task))
            for cell in cells
            if (perplexity := cell.result.perplexity)
        }
        for task, cells in results.tasks.items()
        if task != INFILL
    }
    scatter(folder / "table.png", panels, "perplexity", "success, %")
    dump = results.model_dump_json(indent=1) + "\n"
    write_atomically({folder / "table.json": dump, folder / "table.md": markdown(results)})
    return results


def chosen(kind: str, given: str, choices: Iterable[str]) -> list[str]:
    choices, names = list(choices), given.lower().replace(",", " ").split()
    for name in set(names) - {*choices, "all", "none"}:
        raise unknown(kind, name, [*choices, "all", "none"])
    return [name for name in choices if name in names or "all" in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="default", help=f"all, none, or of {[*ROWS, *STUDIES]}")
    parser.add_argument("--tasks", default="all", help=f"all, or some of {list(PAPER.tasks)}")
    parser.add_argument("--profile", default="quick", choices=["quick", "paper"])
    parser.add_argument("--model", default="e2e")
    parser.add_argument("--infill-model", default="stories")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the cache goes")
    parser.add_argument("--out", type=Path, default=RESULTS)
    parser.add_argument("--workers", type=int, default=default_count(), help="for rows of ours")
    args = parser.parse_args()
    if args.workers < 1:
        parser.error("--workers must be at least 1.")
    keep_freed_memory()
    try:
        rows = chosen("row", args.rows, [*ROWS, *STUDIES])
        tasks = chosen("task", args.tasks, PAPER.tasks)
        models = Models(PAPER, args.model, args.infill_model, args.runs.expanduser() / "table")
        fresh = regenerate(models, rows, tasks, args.profile == "paper", args.out, args.workers)
        publish(models, args.out, fresh, gpt2_pieces())
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")
    print(f"Wrote {args.out / 'table.md'}", file=sys.stderr)


if __name__ == "__main__":
    main()
