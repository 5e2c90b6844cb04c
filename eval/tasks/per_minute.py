"""Usable texts a minute, on the first few requests of each of the seven everyday jobs."""

from dataclasses import replace

import numpy as np

from ctrlgen.eval.figures import Figure, Figures, Style
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.readings import labels
from ctrlgen.eval.tasks.benchmark import INPUTS, benchmark, checked
from ctrlgen.eval.tasks.everyday import JOBS

EACH = 6  # requests of a job
RATE = Style("success", better=1, digits=1, interval=True)


def _rate(outputs: Outputs) -> Figures:
    usable = map(min, labels("usable", outputs, INPUTS), checked(outputs))
    minutes = (generation.seconds / 60 for generation in outputs.generations)
    return {"usable a minute": Figure(np.array([*zip(usable, minutes, strict=False)], float), RATE)}


_TASK = benchmark(
    "per-minute",
    lambda: [target for job in JOBS for target in job.targets()[:EACH]],
    lambda: [target for job in JOBS for target in job.tuning()[:EACH]],
    questions=["usable"],
    title="Usable texts a minute",
)
TASK = replace(_TASK, readings=[_rate, *_TASK.readings])
