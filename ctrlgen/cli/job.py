"""One run of `generate`: check everything, then write each request's samples."""

import argparse
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ctrlgen.cli.display import Display
from ctrlgen.cli.options import load_model, settings_of
from ctrlgen.control import Control
from ctrlgen.errors import InputError
from ctrlgen.files import export
from ctrlgen.files.atomic import check_writable, home_path
from ctrlgen.files.journal import Journal, Record
from ctrlgen.files.locate import weights_digest
from ctrlgen.jobs.requests import Request, Sheet, read_sheet
from ctrlgen.jobs.trace import Trace, check_page
from ctrlgen.lm import fresh_seed
from ctrlgen.sampling.filter import shortfall
from ctrlgen.sampling.sample import Sample, Step
from ctrlgen.text.terminal import counted, say

AT_RISK = 32  # samples that are made together, and so the most that a kill loses
_FILTERS = ("strict", "unique", "novel")


class Job:
    def __init__(self, args: argparse.Namespace, distributed: bool = False) -> None:
        """Raises whatever can be foreseen, before anything is generated or written."""
        self.args, self.distributed = args, distributed
        self.n = args.n if args.n is not None else 1 if args.requests else 5
        if args.out:
            export.check_destination(args.out, args.overwrite, args.requests)
        if args.trace:
            check_page(args.trace, args.overwrite)
        # A named model may have controls of its own; otherwise the rows decide the model.
        named = None if args.model is None else load_model(args)
        self.sheet = Sheet("", [], {}, [Request("", [], [])])
        if args.requests:
            bundle = named.bundle if named else None
            self.sheet = read_sheet(args.requests, bundle, args.column, args.encoding)
        self.lm = named or load_model(args, (s for r in self.sheet.requests for s in r.specs))
        self.lm.plan(args.control, **settings_of(args))  # so that no row is blamed for a bad flag
        self.lm.stream([], self.n, args.seed)  # refuses a bad -n or --seed
        self.plans = self._plans()
        self.journal = self._journal() if args.out else None
        self.trace = Trace()

    def _plans(self) -> list[Any]:
        plans, faults = [], []
        for request in self.sheet.requests:
            specs = [*request.specs, *self.args.control]
            try:
                if request.fault or (self.args.column and not specs):
                    raise InputError(request.fault or "every cell that --column names is empty.")
                plans.append(self.lm.plan(specs, **settings_of(self.args)))
            except InputError as error:
                faults.append((request, str(error)))
        self.sheet.refuse(faults)
        return plans

    def _journal(self) -> Journal:
        args, requests = self.args, self.sheet.requests
        export.check_fits(args.out, [self.sheet.columns, *(r.values for r in requests)], self.n)
        rows = json.dumps([self.sheet.columns, [r.values for r in requests]], default=str)
        identity = {
            "input": hashlib.sha256(rows.encode()).hexdigest(),
            "model": weights_digest(self.lm.bundle.folder or args.model),
            "controls' files": _file_digests(p for a in self.plans for p in a.control.parts),
            "controls": [args.column, args.control],
            "settings": [self.n, settings_of(args), [getattr(args, name) for name in _FILTERS]],
        }
        journal = Journal(args.out, identity)
        check_writable(journal.path)
        journal.restore(args.seed)
        return journal

    def run(self, leads: bool = True) -> int:
        """Gives the exit status. Of several processes, only the one that `leads` writes files."""
        args, journal = self.args, self.journal
        seed = args.seed if args.seed is not None else journal.seed if journal else None
        seed = fresh_seed() if seed is None else seed
        if args.seed is None:
            say(f"seed {seed}")
        done = dict(journal.finished) if journal else {}
        if journal and leads:
            journal.start(seed)
            if done:
                say(f"Continuing after {counted(len(done), 'row')} kept in {journal.path}.")

        met = {i: [_met(record) for record in records] for i, records in done.items()}
        pending = [i for i in range(len(self.plans)) if i not in done]
        with Display(self.n * len(self.plans), self.n * len(done)) as display:
            for request, records in self._answers(pending, seed, display):
                met[request] = [_met(record) for record in records]
                if journal and leads:
                    journal.add(request, records)
        if journal and leads:
            self._save(journal)
        if args.trace:
            self.trace.save(args.trace, args.overwrite)

        verdicts = [verdict for found in met.values() for verdict in found]
        short = self.n * len(self.plans) - len(verdicts)
        if args.requests or args.out:
            say(
                f"Wrote {counted(len(verdicts), 'text')}{f' to {args.out}' * bool(args.out)}: "
                f"{sum(verdicts):,} met every control, and {verdicts.count(False):,} missed."
                + f" {short:,} more were asked for, but no draw passed."
                * bool(short)
            )
        return int(bool(short))

    def _answers(
        self, pending: Sequence[int], seed: int, display: Display
    ) -> Iterator[tuple[int, list[Record]]]:
        """Each request with all its samples, which are shown as they come."""
        args = self.args
        watchers = [display.step] * display.live + [self.trace] * bool(args.trace)

        def on_step(step: Step) -> None:
            for watcher in watchers:
                watcher(step)

        options = {name: getattr(args, name) for name in _FILTERS}
        options |= {"on_step": on_step if watchers else None, "distributed": self.distributed}
        together = max(1, AT_RISK // self.n) if args.out or display.live else len(pending)
        for first in range(0, len(pending), together):
            plans = {i: self.plans[i] for i in pending[first : first + together]}
            waiting: dict[int, list[Record]] = {i: [] for i in plans}
            for sample in self.lm.stream(plans, self.n, seed, **options):
                waiting[sample.request].append(self._show(sample, display))
                if len(waiting[sample.request]) == self.n:
                    yield sample.request, waiting.pop(sample.request)
            for i, records in waiting.items():
                display.advance(self.n - len(records))
                display.note(self.sheet.requests[i].place, shortfall(len(records), self.n))
                yield i, records

    def _show(self, sample: Sample, display: Display) -> Record:
        request, record = self.sheet.requests[sample.request], sample.to_dict()
        if self.args.requests:
            record |= {"place": request.place, "fields": self.sheet.fields(request)}
        display.advance()
        if self.args.json:
            display.line(json.dumps(record, default=str))
        elif not self.args.out:
            display.sample(sample, self.plans[sample.request].start)
        for verdict in sample.controls:
            if not verdict.satisfied:
                missed = "missed" if verdict.exact else "probably missed"
                display.note(request.place, f"sample {sample.index} {missed} {verdict.spec}")
        self.trace.add(sample, self.plans[sample.request].control.parts)
        return record

    def _save(self, journal: Journal) -> None:
        out, columns = self.args.out, self.sheet.columns
        answers = [journal.finished[i] for i in range(len(self.plans))]
        export.check_destination(out, self.args.overwrite)  # it may have been made meanwhile
        if out.suffix.lower() in export.TABLES:
            rows = (
                [*request.values, *cells]
                for request, records in zip(self.sheet.requests, answers, strict=True)
                # A request with no sample keeps its row.
                for cells in [(r["text"], _met(r)) for r in records] or [("", False)]
            )
            export.write_table(
                out, columns + export.free_names(columns, ["text", "satisfied"]), rows
            )
        else:
            export.write_lines(out, (record for records in answers for record in records))
        journal.path.unlink(missing_ok=True)


def _file_digests(controls: Iterable[Control]) -> dict[str, str]:
    """Of the files that controls name, such as a word list."""
    paths = filter(os.path.isfile, map(home_path, {control.value for control in controls}))
    return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def _met(record: Record) -> bool:
    return all(verdict["satisfied"] for verdict in record["controls"])
