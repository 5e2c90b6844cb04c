"""Timing whole generations, counting their network calls, and choosing their precision."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from typing import Any, Self
from unittest.mock import patch

import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook

from ctrlgen import Bundle
from ctrlgen.classifiers.base import LatentClassifier
from ctrlgen.devices import has_fast_int8
from ctrlgen.models.adapted import AdaptedDenoiser
from ctrlgen.models.denoiser import EmbeddingDenoiser, Prediction


@dataclass
class Timing:
    median: float  # seconds
    low: float
    high: float

    def overlaps(self, other: Self) -> bool:
        return self.low <= other.high and other.low <= self.high

    def __str__(self) -> str:
        return f"{self.median:.3g} ({self.low:.3g}–{self.high:.3g})"


def timed(work: Callable[[], Any], device: torch.device, repeats: int) -> Timing:
    """The caller warms up first."""
    seconds = []
    for _ in range(repeats):
        _synchronize(device)
        start = time.perf_counter()
        work()
        _synchronize(device)
        seconds.append(time.perf_counter() - start)
    return Timing(median(seconds), min(seconds), max(seconds))


def _synchronize(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


@contextmanager
def counted() -> Iterator[Counter[str]]:
    """Calls of any denoiser and any classifier, by those names."""
    calls: Counter[str] = Counter()
    original = AdaptedDenoiser.predict

    def count(module: nn.Module, *_: Any) -> None:
        calls["denoiser"] += isinstance(module, EmbeddingDenoiser)
        calls["classifier"] += isinstance(module, LatentClassifier)

    def predict(*args: Any, **kwargs: Any) -> Prediction:
        """The adapted recipe does its work here, where no forward hook sees it."""
        calls["denoiser"] += 1
        return original(*args, **kwargs)

    with register_module_forward_hook(count), patch.object(AdaptedDenoiser, "predict", predict):
        yield calls


@contextmanager
def float32(bundle: Bundle) -> Iterator[None]:
    """Sample as a machine would that has neither int8 nor bfloat16 instructions."""
    bundle.denoiser.prepare_to_sample(False)
    try:
        with patch("ctrlgen.devices.has_fast_bfloat16", return_value=False):
            yield
    finally:
        bundle.denoiser.prepare_to_sample(has_fast_int8(bundle.device))
