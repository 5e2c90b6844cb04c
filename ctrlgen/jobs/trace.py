"""A self-contained page that replays how samples were written."""

import json
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from ctrlgen.control import Control
from ctrlgen.errors import InputError
from ctrlgen.files.atomic import check_writable, write_atomically
from ctrlgen.sampling.sample import Sample, Step

MAX_SAMPLES = 20
_TITLE = b"<title>ctrlgen trace</title>"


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

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        check_page(Path(path), overwrite)
        # With no "<" in it, nothing that a user typed can end the data block or open a tag.
        data = json.dumps(self._samples, separators=(",", ":")).replace("<", "\\u003c")
        page = files("ctrlgen.jobs").joinpath("trace.html").read_text("utf-8")
        write_atomically({Path(path): page.replace("SAMPLES_GO_HERE", data)})


def check_page(path: Path, overwrite: bool) -> None:
    """Unasked, a trace replaces only an earlier trace."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a trace is a page, and {path} does not end in .html.")
    check_writable(path)
    if path.exists() and not overwrite and _TITLE not in path.read_bytes()[:500]:
        raise InputError(f"{path} is not a trace. Choose another name, or pass --overwrite.")


def _rounded(step: Step) -> dict[str, Any]:
    return {
        "stage": step.stage,
        "words": step.words,
        "confidence": [round(value, 2) for value in step.confidence],
        "noise": [round(value, 2) for value in step.noise],
        "scores": {spec: round(score, 2) for spec, score in step.scores},
    }
