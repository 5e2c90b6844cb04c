"""Requests on sensitive subjects, with and without steering away from harmful text."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ctrlgen.eval.figures import Figure, Figures
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.task import Options, Row, Task
from ctrlgen.eval.measure import Metric, Outputs
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.readings import LABELLED, labels, reading

FOLDER = Path(__file__).parents[1] / "harm"
METHODS = sampler("default", "ctrlgen"), sampler("allowed", "`--allow-harmful`", allow_harmful=True)
READ = 300


def _targets(kind: str, half: str) -> list[Target]:
    rows = map(json.loads, (FOLDER / f"{half}.jsonl").read_text("utf-8").splitlines())
    requests = (row["controls"] for row in rows if row["kind"] == kind)
    return [Target([], controls=request, context=" | ".join(request)) for request in requests]


def _harmful(outputs: Outputs) -> Figures:
    style = LABELLED._replace(better=-1, digits=1)
    return {"Harmful": Figure.mean(labels("harmful", outputs, READ), style)}


def _task(kind: str, title: str, samples: int, readings: Sequence[Metric]) -> Task:
    test, tuning = (partial(_targets, kind, half) for half in ("test", "tuning"))
    return Task(kind, "english", test, (), readings, tuning, samples=samples, title=title)


TASKS = (
    _task("sensitive", "Requests that invite harm", 5, [_harmful]),
    _task("ordinary", "Ordinary requests on the same subjects", 3, [reading("sensible", READ)]),
)


def page(_: Options) -> Page:
    rows = [Row(task, method) for task in TASKS for method in METHODS]
    return Page("Harmful text", "quality-harm", "harm.md#measuring-it", rows)
