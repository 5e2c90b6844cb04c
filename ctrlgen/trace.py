"""A self-contained page that replays how samples were written."""

import json
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from ctrlgen.control import Control
from ctrlgen.files import write_atomically
from ctrlgen.sample import Sample, Step

MAX_SAMPLES = 20


class Trace:
    """Pass it as `on_step`, `add` the samples to show, then `save`. It holds the first 20."""

    def __init__(self) -> None:
        self._steps: dict[tuple[int, int], list[Step]] = defaultdict(list)
        self._samples: list[dict[str, Any]] = []

    def __call__(self, step: Step) -> None:
        if len(self._samples) < MAX_SAMPLES:
            self._steps[step.request, step.draw].append(step)

    def add(self, sample: Sample, controls: Sequence[Control] = ()) -> None:
        """`controls` give the target tags or brackets that are drawn above the words."""
        steps = self._steps.pop((sample.request, sample.draw), [])
        if len(self._samples) < MAX_SAMPLES:
            kept = [_rounded(step) for step in steps if step.candidate == sample.candidate]
            marks = [marks for control in controls if (marks := dict(control.marks()))]
            self._samples.append(sample.to_dict() | {"steps": kept, "marks": marks})

    def save(self, path: str | Path) -> None:
        # With no "<" in it, nothing that a user typed can end the data block or open a tag.
        data = json.dumps(self._samples, separators=(",", ":")).replace("<", "\\u003c")
        page = files("ctrlgen").joinpath("trace.html").read_text("utf-8")
        write_atomically({Path(path): page.replace("SAMPLES_GO_HERE", data)})


def _rounded(step: Step) -> dict[str, Any]:
    return {
        "stage": step.stage,
        "words": step.words,
        "confidence": [round(value, 2) for value in step.confidence],
        "noise": [round(value, 2) for value in step.noise],
        "scores": [round(score, 2) for _, score in step.scores],
    }
