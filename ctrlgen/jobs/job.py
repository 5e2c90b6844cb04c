"""From requests to results: check every request, then generate, saving each row as it finishes."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from ctrlgen.errors import InputError
from ctrlgen.files import export
from ctrlgen.files.atomic import check_writable, home_path
from ctrlgen.files.journal import Journal, Record, is_satisfied
from ctrlgen.files.locate import weights_digest
from ctrlgen.files.results import ResultTable
from ctrlgen.jobs.requests import Sheet
from ctrlgen.lm import DiffusionLM, fresh_seed
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.sample import Sample, StepCallback
from ctrlgen.text.terminal import counted, print_note

AT_RISK = 32  # samples that are made together, and so the most that a kill loses

# Gives the name of the model that answers a request with these specs, and that model.
ModelChoice = Callable[[Sequence[str]], tuple[str, DiffusionLM]]


@dataclass(frozen=True)
class Options:
    """What applies to every request of a job."""

    controls: Sequence[str] = ()
    n: int = 1
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # the keywords of `DiffusionLM.plan`
    strict: bool = False
    unique: bool = False
    novel: bool = False
    out: Path | None = None  # the caller holds its lock
    overwrite: bool = False
    distributed: bool = False
    writes: bool = True  # of several processes, only one writes files


class Finished(NamedTuple):
    """A request has all its samples, or has used up its draws."""

    request: int
    samples: int


class Job:
    def __init__(self, sheet: Sheet, choose_model: ModelChoice, options: Options) -> None:
        """Raises every error that can be foreseen, before anything is generated or written."""
        self.sheet, self.options = sheet, options
        self.models: dict[str, DiffusionLM] = {}
        self.plans = self._plans(choose_model)
        self.journal = self.table = None
        has_source = any(plan.brief.source or plan.brief.facts for plan in self.plans)
        self._columns = ["text", "satisfied", *["dropped"] * has_source]
        if out := options.out:
            if out.suffix.lower() in export.TABLES:
                self.table = ResultTable(out, sheet.table, self._columns, options.n)
            self.journal = self._journal(out)
        finished = self.journal.finished if self.journal else {}
        # Whether each sample so far met its controls, by request.
        self.verdicts = {i: list(map(is_satisfied, records)) for i, records in finished.items()}
        self.lacks_text = any(not r["text"] for records in finished.values() for r in records)
        seeds = (options.seed, self.journal and self.journal.seed, fresh_seed())
        self.seed = next(seed for seed in seeds if isinstance(seed, int))

    def _plans(self, choose_model: ModelChoice) -> list[Plan]:
        options, plans, faults = self.options, [], []
        rows = tqdm(self.sheet.requests, "Checking", unit="row", delay=2, leave=False, disable=None)
        for request in rows:
            specs = [
                *request.specs,
                *(self.sheet.fill_in(spec, request) for spec in options.controls),
            ]
            if request.fault or (self.sheet.mapping and not specs):
                faults.append(
                    (request, request.fault or "every cell that --column names is empty.")
                )
                continue
            name, lm = choose_model(specs)
            if name not in self.models:  # try the options alone, so that no row is blamed for them
                self.models[name] = lm
                lm.plan(options.controls, **options.settings)
                lm.stream([], options.n, options.seed)
            try:
                plans.append(lm.plan(specs, **options.settings))
            except InputError as error:
                faults.append((request, str(error)))
        self.sheet.refuse(faults)
        return plans

    def _journal(self, out: Path) -> Journal:
        """The job is identified by what the user typed, which no upgrade changes."""
        sheet, options = self.sheet, self.options
        rows = json.dumps([sheet.table.columns, [r.values for r in sheet.requests]], default=str)
        specs = {*options.controls, *(spec for r in sheet.requests for spec in r.specs)}
        filters = [options.strict, options.unique, options.novel]
        identity = {
            "input": hashlib.sha256(rows.encode()).hexdigest(),
            "controls' files": file_digests(specs),
            "controls": [sheet.mapping, options.controls],
            "settings": [options.n, options.settings, filters],
            "writer": next((lm.writer for lm in self.models.values()), None),
        }
        models = {
            name: weights_digest(lm.bundle.folder or name) for name, lm in self.models.items()
        }
        journal = Journal(out, identity, models)
        check_writable(journal.path)
        journal.restore(options.seed)
        return journal

    def start(self) -> None:
        if self.options.seed is None:
            print_note(f"seed {self.seed}")
        if self.journal and self.options.writes:
            self.journal.start(self.seed)
            if done := len(self.verdicts):
                print_note(f"Continuing after {counted(done, 'row')} kept in {self.journal.path}.")

    def results(
        self, on_step: StepCallback | None = None, eager: bool = False
    ) -> Iterator[Sample | Finished]:
        """Each sample as it is made, and each request once it is saved. Call `start` first.

        `eager` keeps batches small, so that the first results come soon.
        """
        options = self.options
        pending = [i for i in range(len(self.plans)) if i not in self.verdicts]
        together = max(1, AT_RISK // options.n if self.journal or eager else len(pending))
        lm = next(iter(self.models.values()))  # any will do, since each plan holds its own model
        for first in range(0, len(pending), together):
            plans = {i: self.plans[i] for i in pending[first : first + together]}
            waiting: dict[int, list[Record]] = {i: [] for i in plans}
            for sample in lm.stream(
                plans,
                options.n,
                self.seed,
                strict=options.strict,
                unique=options.unique,
                novel=options.novel,
                on_step=on_step,
                distributed=options.distributed,
            ):
                waiting[sample.request].append(self.record(sample))
                yield sample
                if len(waiting[sample.request]) == options.n:
                    yield self._finish(sample.request, waiting.pop(sample.request))
            for request, records in waiting.items():
                yield self._finish(request, records)

    def record(self, sample: Sample) -> Record:
        """The sample as JSON, with the place and the other columns of its row, if it has one."""
        request = self.sheet.requests[sample.request]
        row = {"place": request.place, "fields": self.sheet.fields(request)}
        return sample.to_dict() | (row if request.place else {})

    def _finish(self, request: int, records: list[Record]) -> Finished:
        self.verdicts[request] = list(map(is_satisfied, records))
        self.lacks_text |= any(not record["text"] for record in records)
        if self.journal and self.options.writes:
            self.journal.add(request, records)
        return Finished(request, len(records))

    def save(self) -> None:
        """Write the output, if there is one, and delete its side file."""
        if not (self.journal and self.options.writes):
            return
        out, answers = self.journal.out, [self.journal.finished[i] for i in range(len(self.plans))]
        export.check_destination(out, self.options.overwrite)  # it may have been made meanwhile
        if self.table:
            blank, width = ("", False, ""), len(self._columns)
            rows = [
                list(map(_cells, records)) or [blank] for records in answers
            ]  # every row is kept
            self.table.write([[cells[:width] for cells in row] for row in rows])
        else:
            export.write_lines(out, (record for records in answers for record in records))
        self.journal.path.unlink(missing_ok=True)


def _cells(record: Record) -> tuple[str, bool, str]:
    return record["text"], is_satisfied(record), "; ".join(record.get("dropped", ()))


def file_digests(specs: Iterable[str]) -> dict[str, str]:
    """Of the files that controls name, such as a word list."""
    paths = filter(os.path.isfile, {home_path(spec.partition("=")[2].strip()) for spec in specs})
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
