"""Generating rows of the benchmarks, and writing the page from whatever has been saved."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from tqdm import tqdm

from ctrlgen import CtrlgenError
from ctrlgen.eval.benchmarks import page
from ctrlgen.eval.benchmarks.memo import remembered, source_of
from ctrlgen.eval.benchmarks.rows import (
    MASKED,
    OURS,
    ROWS,
    Models,
    Writer,
    candidates_within,
    cases_of,
)
from ctrlgen.eval.benchmarks.scoring import Scorer
from ctrlgen.eval.benchmarks.tasks import Task
from ctrlgen.eval.readings import READ
from ctrlgen.eval.table.rows import Method
from ctrlgen.eval.table.runs import Extent, Run, make_run
from ctrlgen.eval.table.workers import Workers
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.locate import weights_digest

CHUNK = 5  # samples between checkpoints
TIMED = 3  # tuning inputs on which a baseline's number of candidates is settled


@dataclass
class Runner:
    models: Models
    cache: Path
    out: Path

    def generate(
        self, task: Task, rows: Sequence[str], count: int | None, workers: Workers
    ) -> None:
        """For the task's first `count` inputs. Of the inputs, only their places are saved."""
        cases, extent = cases_of(task), Extent(task.first(count), 1, 0, CHUNK)
        for row in rows:
            if row == MASKED and not task.exact:
                continue
            writer = Writer(row, task, self.models)
            writer = writer if row == OURS else self._at_our_time(writer)
            method = Method(writer, writer.note, self._identity(writer))
            with tqdm(total=extent.size, desc=f"{task.name}, {row}", unit="sample") as bar:
                run = make_run(method, cases, extent, self.cache / "chunks", workers, bar)
            if not _begins(self.path(task, row), run):
                run.model_copy(update={"controls": []}).save(self.path(task, row))

    def publish(self, tasks: Sequence[Task], scorer: Scorer) -> Path:
        sections, machines = [], set()
        for task in tasks:
            runs = {r: Run.load(path) for r in ROWS if (path := self.path(task, r)).exists()}
            machines |= {run.machine for run in runs.values()}
            try:
                if not task.problems or not runs:
                    raise CtrlgenError("it has not been run.")
                sections.append(page.section(task, list(scorer.lines(task, runs))))
            except CtrlgenError as error:
                print(f"The page has no figures for {task.name}: {error}", file=sys.stderr)
                sections.append(page.skipped(task, str(error)))
        path, tuning = self.out / "benchmarks.md", any(task.tuning for task in tasks)
        write_atomically({path: page.page(sections, scorer.teacher, machines, tuning)})
        return path

    def path(self, task: Task, row: str) -> Path:
        return self.out / "benchmarks" / f"{task.name}.{row}.json.gz"

    def _at_our_time(self, writer: Writer) -> Writer:
        """That of our first samples, which both profiles share."""
        if not (path := self.path(writer.task, OURS)).exists():
            raise CtrlgenError(f"a baseline gets the time that ours took. Run the row {OURS} too.")
        seconds = fmean(g.seconds for g in Run.load(path).generations[:READ])

        def settle() -> int:
            tuning = writer.task.for_tuning()
            cases = cases_of(tuning)
            return candidates_within(seconds, writer, [cases[i] for i in tuning.first(TIMED)])

        key = writer.task.name, writer.note, self._identity(writer), seconds
        return replace(writer, candidates=remembered(self.cache / "candidates", key, int, settle))

    def _identity(self, writer: Writer) -> object:
        """A baseline depends on our weights too, for their vocabulary and its frequencies."""
        code = source_of("rows", "collie_controls")
        return weights_digest(self.models.ours), writer.row == OURS or writer.task.solved(), code


def _begins(path: Path, run: Run) -> bool:
    """Whether a longer run is saved, which begins with this one's texts."""
    saved = [g.text for g in Run.load(path).generations] if path.exists() else []
    texts = [g.text for g in run.generations]
    return len(saved) > len(texts) and saved[: len(texts)] == texts
