"""Turning Ctrl-C into a request that the training loop can honour between steps."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def polite_interrupt() -> Iterator[Callable[..., bool]]:
    """Yields a `stop` for `train`, true once Ctrl-C was pressed. A second one interrupts."""
    pressed = False

    def note(*_: object) -> None:
        nonlocal pressed
        pressed = True
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield lambda *_: pressed
    finally:
        signal.signal(signal.SIGINT, before)
