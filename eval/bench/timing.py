"""Timing whole generations, and counting their network calls as they happen."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any, Self
from unittest.mock import patch

import torch
from pydantic import BaseModel
from torch import nn
from torch.nn.modules.module import register_module_forward_hook

from ctrlgen.classifiers.base import LatentClassifier
from ctrlgen.models.adapted import AdaptedDenoiser
from ctrlgen.models.denoiser import EmbeddingDenoiser, Prediction


class Timing(BaseModel):
    """Seconds."""

    median: float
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
    return Timing(median=median(seconds), low=min(seconds), high=max(seconds))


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


def matmul_rate(device: torch.device) -> float:
    """Float32 operations a second in a large matrix product: the most that code can reach."""
    a = torch.randn(2048, 2048, device=device)
    a @ a
    return 2 * len(a) ** 3 / timed(lambda: a @ a, device, 5).low
