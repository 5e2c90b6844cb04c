"""What `generate` prints: samples on stdout, and notes and a live line on stderr."""

import json
import shutil
import sys
import time

from ctrlgen.sample import Sample, Step
from ctrlgen.text.vocabulary import MARKS

REFRESH_SECONDS = 0.05
CLEAR_LINE = "\r\x1b[K"


class Display:
    def __init__(self, total: int, as_json: bool, several_requests: bool) -> None:
        self.total, self.as_json, self.several_requests = total, as_json, several_requests
        self.live = sys.stderr.isatty()
        self.done = 0
        self._followed: tuple[int, int, int] | None = None
        self._seen: set[tuple[int, int, int]] = set()
        self._drawn = 0.0

    def step(self, step: Step) -> None:
        """Show one candidate forming, and move to another when its batch is over."""
        key = (step.request, step.draw, step.candidate)
        if key in self._seen:  # a whole step has passed without the one that was followed
            self._followed = key
        if key == self._followed:
            self._seen.clear()
        else:
            self._seen.add(key)
        if key != self._followed or time.monotonic() < self._drawn + REFRESH_SECONDS:
            return
        pairs = zip(step.words, step.confidence, strict=True)
        words = [word if sure > 0.5 else "·" for word, sure in pairs if word not in MARKS]
        line = f"{self.done}/{self.total} {step.stage}: {' '.join(words)}"
        line = "".join(filter(str.isprintable, line))[: shutil.get_terminal_size().columns - 1]
        print(f"{CLEAR_LINE}\x1b[2m{line}\x1b[0m", end="", file=sys.stderr, flush=True)
        self._drawn = time.monotonic()

    def sample(self, sample: Sample) -> None:
        self.done += 1
        self.clear()
        if self.live and sample.controls and sys.stdout.isatty() and not self.as_json:
            marks = "".join("✓" if verdict.satisfied else "✗" for verdict in sample.controls)
            print(marks, end=" ", file=sys.stderr, flush=True)
        print(json.dumps(sample.to_dict()) if self.as_json else sample.text, flush=True)
        for verdict in sample.controls:
            if not verdict.satisfied:
                missed = "missed" if verdict.exact else "probably missed"
                self.note(sample.request, f"sample {sample.index} {missed} {verdict.spec}")

    def note(self, request: int, message: str) -> None:
        print(f"request {request}: " * self.several_requests + message, file=sys.stderr)

    def clear(self) -> None:
        if self.live:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
