"""Giving a baseline its best settings and our time. Settings are chosen on tuning targets."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from ctrlgen import CtrlgenError
from ctrlgen.eval import measure
from ctrlgen.eval.harness.runner import run
from ctrlgen.eval.harness.saved import load
from ctrlgen.eval.harness.scoring import outputs_of
from ctrlgen.eval.harness.task import Options, Prepared, Task
from ctrlgen.text.tokens import detokenize

OURS = ("writer", "ours", "default")  # a baseline gets the time of the first of these that is saved
TUNING_TARGETS = 30
WORST_PERPLEXITY = 2.0  # times that of human text. Above it, a baseline writes nonsense
TIMED_TARGETS = 3
MOST_CANDIDATES = 512


def best_strength(trials: Mapping[float, tuple[float, float]], human_perplexity: float) -> float:
    """Given each strength's success and perplexity, the most successful one that stays fluent."""
    least = min(perplexity for _, perplexity in trials.values())
    limit = max(WORST_PERPLEXITY * human_perplexity, least)
    return max((s for s in trials if trials[s][1] <= limit), key=lambda s: trials[s][0])


def at_best_strength(
    make: Callable[[float], Prepared], grid: Sequence[float], task: Task, options: Options
) -> Prepared:
    tuning, trials = replace(task.for_tuning(TUNING_TARGETS), samples=2, varied=0), {}
    for strength in grid:
        outputs = outputs_of(tuning, run(tuning, "tuning", make(strength), options), options)
        figures = measure.measure(outputs, [measure.success, measure.perplexity])
        trials[strength] = (
            measure.headline(figures, outputs.targets[0]),
            figures["Perplexity"].value,
        )
    human = outputs.losses([*map(detokenize, task.corpus.dev()[::10])])
    prepared = make(best := best_strength(trials, measure.exp_mean(*human.sum(0))))
    return prepared._replace(note=f"{prepared.note}; strength {best:g}, tuned among {list(grid)}")


def candidates_within(seconds: float, cost: Callable[[int], float]) -> int:
    """How many candidates take that long, by two steps of the secant method."""
    n, least = min(16, MOST_CANDIDATES), cost(1)
    for _ in range(2):
        each = max(cost(n) - least, 1e-6) / max(n - 1, 1)
        n = min(max(1 + math.ceil((seconds - least) / each), 2), MOST_CANDIDATES)
    return n


def our_seconds(task: Task, options: Options) -> float:
    """A sample's mean, in ctrlgen's saved row. Its first 50 are the same under every profile."""
    if not (saved := next(filter(None, (load(task, row, options) for row in OURS)), None)):
        raise CtrlgenError(f"a baseline gets ctrlgen's time. Run ctrlgen on {task.name} first.")
    return fmean(g.seconds for g in saved.generations[:50])


def at_our_time(make: Callable[[int], Prepared], task: Task, options: Options) -> Prepared:
    """With as many candidates as fit in ctrlgen's time."""
    tuning = replace(task.for_tuning(TIMED_TARGETS), samples=1, varied=0)

    def cost(n: int) -> float:
        return fmean(g.seconds for g in run(tuning, "timing", make(n), options).generations)

    prepared = make(n := candidates_within(our_seconds(task, options), cost))
    return prepared._replace(note=f"{prepared.note}; best of {n}")
