"""Sharing work among processes. On so small a model, they gain far more than threads do."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any, Self, TypeVar

import torch

from ctrlgen import CtrlgenError
from ctrlgen.devices import describe_machine, keep_freed_memory, pick_device

MOST_BY_DEFAULT = 4  # a task has few chunks, and each process holds its own torch
Item = TypeVar("Item")
Output = TypeVar("Output")


def default_count() -> int:
    return min(torch.get_num_threads(), MOST_BY_DEFAULT) if pick_device().type == "cpu" else 1


class Workers:
    """Processes that divide this one's threads among them. A count of 1 is this process itself."""

    def __init__(self, count: int = 1) -> None:
        self._pool = None
        if count > 1:
            threads = max(1, torch.get_num_threads() // count)
            context = multiprocessing.get_context("spawn")  # a fork can hang in OpenMP
            self._pool = ProcessPoolExecutor(count, context, _start, (threads,))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, work: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        if not self._pool:
            yield from map(work, items)
            return
        try:
            # Pickled here, or torch would send the weights through shared memory, which is scarce
            # in containers.
            yield from self._pool.map(partial(_call, pickle.dumps(work)), items)
        except BrokenProcessPool as error:
            raise CtrlgenError(
                "a worker process died, perhaps for lack of memory. Run again with WORKERS=1: "
                "finished work is kept."
            ) from error

    def machine(self) -> str:
        return next(self.map(describe_machine, [pick_device()]))


def _call(work: bytes, item: Any) -> Any:
    return pickle.loads(work)(item)


def _start(threads: int) -> None:
    torch.set_num_threads(threads)
    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # else Ctrl-C only skips to the next item
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
