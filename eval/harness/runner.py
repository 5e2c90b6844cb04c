"""Running a method on a task: in cached batches, shared among worker processes."""

import warnings
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial

import torch
from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from ctrlgen import CtrlgenError, InputError
from ctrlgen.devices import describe_machine, keep_freed_memory, pick_device
from ctrlgen.eval.generations import Batch, Generation, Write, in_turn, timed
from ctrlgen.eval.harness.cache import remember
from ctrlgen.eval.harness.saved import Run
from ctrlgen.eval.harness.task import Options, Prepared, Task

SEEDS = {"test": (0, 1), "tuning": (2, 3)}  # of the main samples, and of those for variety
_warm: set[str] = set()  # the rows that this process has written for


def run(task: Task, method: str, prepared: Prepared, options: Options) -> Run:
    """Each finished batch is cached, so a killed run loses only the batches in progress."""
    targets, (chosen, varied) = task.targets(), task.chosen()
    step = max(1, task.batch // task.samples)
    main_seed, varied_seed = SEEDS[options.split]
    main = [(chosen[i : i + step], task.samples, main_seed) for i in range(0, len(chosen), step)]
    jobs = []
    for indices, n, seed in [*main, *(([i], task.varied_samples, varied_seed) for i in varied)]:
        batch, row = {i: targets[i] for i in indices}, f"{task.name}, {method}"
        inputs = [(i, t.request, t.instruction, t.source) for i, t in batch.items()]
        write = partial(_or_empty, prepared.write) if task.batch == 1 else prepared.write
        key = row, prepared.key, prepared.note, inputs, n, seed
        jobs.append(delayed(remember)(options.runs, key, partial(_job, row, write, batch, n, seed)))
    threads = max(1, torch.get_num_threads() // options.workers)
    try:
        with parallel_config("loky", inner_max_num_threads=threads):
            results = Parallel(options.workers, return_as="generator", batch_size=1)(jobs)
            done = [*tqdm(results, f"{task.name}, {method}", len(jobs), unit="batch")]
    except BrokenProcessPool as error:
        raise CtrlgenError(
            "a worker process died, perhaps for lack of memory. Run again with WORKERS=1: "
            "finished work is kept."
        ) from error
    generations = in_turn(g for batch, _ in done[: len(main)] for g in batch)
    return Run(
        weights=prepared.weights,
        machine=" and ".join(sorted({machine for batch, machine in done if batch})),
        note=prepared.note,
        reported=prepared.reported,
        generations=generations,
        varied=[g for batch, _ in done[len(main) :] for g in batch],
    )


def _job(row: str, write: Write, batch: Batch, n: int, seed: int) -> tuple[list[Generation], str]:
    if row not in _warm:  # one untimed sample, so that loading is not counted
        keep_freed_memory()
        with suppress(InputError):
            write({min(batch): batch[min(batch)]}, 1, seed)
        _warm.add(row)
    return timed(write, batch, n, seed), describe_machine(pick_device())


def _or_empty(write: Write, batch: Batch, n: int, seed: int) -> list[Generation]:
    try:
        return write(batch, n, seed)
    except InputError as error:
        warnings.warn(f"refused, and counted as empty: {error}", RuntimeWarning, stacklevel=1)
        return [Generation(target=i, text="") for i in batch for _ in range(n)]
