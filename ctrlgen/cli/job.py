"""One run of `generate`: from its flags to a job, and from the job's results to the terminal."""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache

from ctrlgen.cli.display import Display
from ctrlgen.cli.options import check_controls, load_model, settings_of
from ctrlgen.files.defaults import DefaultModel
from ctrlgen.files.export import check_destination
from ctrlgen.files.lock import locked
from ctrlgen.jobs.job import Finished, Job, ModelChoice, Options
from ctrlgen.jobs.requests import SINGLE_REQUEST, read_sheet
from ctrlgen.jobs.trace import Trace, check_page
from ctrlgen.lm import DiffusionLM
from ctrlgen.sampling.filter import shortfall
from ctrlgen.sampling.sample import Sample, Step
from ctrlgen.text.terminal import counted, print_note


@contextmanager
def open_job(
    args: argparse.Namespace, distributed: bool = False, writes: bool = True
) -> Iterator[Job]:
    """The job, checked, with the lock of its output held."""
    if args.out:
        check_destination(args.out, args.overwrite, args.requests)
    if args.trace:
        check_page(args.trace, args.overwrite)
    with locked(args.out) if args.out and writes else nullcontext():
        choose_model, sheet = _model_choice(args), SINGLE_REQUEST
        if args.requests:
            # A named model may have controls of its own, which columns can be named after.
            bundle = None if args.model is None else choose_model([])[1].bundle
            sheet = read_sheet(
                args.requests, bundle, args.column, args.encoding, args.sheet, args.control
            )
        options = Options(
            controls=args.control,
            n=args.n if args.n is not None else 1 if args.requests else 5,
            seed=args.seed,
            settings=settings_of(args),
            strict=args.strict,
            unique=args.unique,
            novel=args.novel,
            out=args.out,
            overwrite=args.overwrite,
            distributed=distributed,
            writes=writes,
        )
        yield Job(sheet, choose_model, options)


def _model_choice(args: argparse.Namespace) -> ModelChoice:
    """The model that is named, or else the default one for each request. Each is loaded once."""
    check_controls(args)
    default = DefaultModel()
    load = cache(lambda name: load_model(argparse.Namespace(**vars(args) | {"model": name})))

    def choose(specs: Sequence[str]) -> tuple[str, DiffusionLM]:
        name = default.for_controls(specs) if args.model is None else args.model
        return name, load(name)

    return choose


def run_job(job: Job, args: argparse.Namespace) -> int:
    """Gives the exit status."""
    n, trace = job.options.n, Trace()
    job.start()
    with Display(n * len(job.plans), n * len(job.verdicts)) as display:
        watchers = [display.step] * display.live + [trace] * bool(args.trace)

        def on_step(step: Step) -> None:
            for watcher in watchers:
                watcher(step)

        for result in job.results(on_step if watchers else None, eager=display.live):
            if not isinstance(result, Finished):
                _show(result, job, args, display)
                trace.add(result, job.plans[result.request].control.parts)
            elif result.samples < n:
                display.advance(n - result.samples)
                display.note(job.sheet.requests[result.request].place, shortfall(result.samples, n))
    job.save()
    if args.trace:
        trace.save(args.trace, args.overwrite)

    verdicts = [verdict for found in job.verdicts.values() for verdict in found]
    short = n * len(job.plans) - len(verdicts)
    if args.requests or args.out:
        print_note(
            f"Wrote {counted(len(verdicts), 'text')}{f' to {args.out}' * bool(args.out)}: "
            f"{sum(verdicts):,} met every control, and {verdicts.count(False):,} missed."
            + f" {short:,} more were asked for, but no draw passed."
            * bool(short)
        )
    return int(bool(short) or job.lacks_text)


def _show(sample: Sample, job: Job, args: argparse.Namespace, display: Display) -> None:
    display.advance()
    if args.json:
        display.line(json.dumps(job.record(sample), default=str))
    elif sample.text and not args.out:
        display.sample(sample, job.plans[sample.request].start)
    place = job.sheet.requests[sample.request].place
    if sample.reason:
        return display.note(place, f"sample {sample.index} has no text: {sample.reason}.")
    if sample.dropped and not (args.json or args.out):
        display.note(place, f"sample {sample.index} left out: {'; '.join(sample.dropped)}")
    for verdict in sample.controls:
        if verdict.satisfied is False:
            missed = "missed" if verdict.exact else "probably missed"
            display.note(place, f"sample {sample.index} {missed} {verdict.spec}")
