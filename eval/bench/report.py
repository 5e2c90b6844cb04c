"""A benchmark's results, as JSON or as a Markdown page."""

from collections.abc import Iterator
from itertools import combinations

from pydantic import BaseModel

from ctrlgen.eval.bench.overhead import Overhead
from ctrlgen.eval.bench.samplers import Entry
from ctrlgen.eval.bench.scaling import Milestone
from ctrlgen.eval.bench.speed import Profile
from ctrlgen.eval.bench.timing import Timing
from ctrlgen.eval.markdown import escape, number, percent, table


class BenchReport(BaseModel):
    machine: str
    controls: list[str]
    requests: int = 0  # in a file, which the samples take in turn
    samples: int
    repeats: int
    teacher: str | None = None
    entries: list[Entry] = []
    paper_seconds: float | None = None  # extrapolated
    matmul_gflops: float | None = None
    profile: Profile | None = None  # of the default preset
    cold_start: dict[str, Timing] = {}
    scaling: list[Milestone] = []
    overheads: list[Overhead] = []

    def markdown(self) -> str:
        return "\n\n".join(self._sections())

    def _sections(self) -> Iterator[str]:
        asked = [f"{self.requests} requests"] * bool(self.requests) + self.controls
        nothing = "One control at a time" if self.overheads else "No control"
        yield escape(f"{' + '.join(asked) or nothing}; {self.machine}.")
        if self.entries:
            yield (
                f"Seconds are for {self.samples} samples: the median and range of {self.repeats} "
                "runs, after a warm-up. Calls are for one sample, counted at the networks."
            )
            yield self._entries()
            if self.teacher:
                yield escape(f"Perplexity is under {self.teacher}.")
        for one, other in combinations(self.entries, 2):
            if one.seconds.overlaps(other.seconds):
                yield escape(f"The times of “{one.name}” and “{other.name}” overlap.")
        if self.paper_seconds:
            yield (
                f"The paper's configuration would take {self.paper_seconds:,.0f} s, extrapolated "
                "from a few steps on random weights."
            )
        if self.profile:
            shares = ", ".join(f"{kind} {s:.0%}" for kind, s in self.profile.time_shares.items())
            yield (
                f"The default preset reaches {self.profile.rate_share:.0%} of the float32 "
                f"matrix-product rate, {self.matmul_gflops:.0f} GFLOP/s. Its time: {shares}."
            )
        if self.cold_start:
            rows = [[name, str(seconds)] for name, seconds in self.cold_start.items()]
            yield table(["From a cold start", "Seconds"], rows)
        if self.scaling:
            rows = [
                [f"{m.samples:,}", f"{m.seconds:.0f}", f"{m.peak_megabytes:.0f}"]
                for m in self.scaling
            ]
            yield table(["Requests", "Seconds", "Peak memory, MB"], rows)
        if self.overheads:
            yield (
                f"Seconds are for {self.samples} samples, planning included: the median and range "
                f"of {self.repeats} runs. Both sides draw every candidate, at one length."
            )
            yield self._overheads()

    def _overheads(self) -> str:
        heads = ["Controls", "Tokens", "Candidates", "Seconds", "Unconstrained", "Added"]
        rows = [
            [
                " + ".join(one.controls),
                *map(str, (one.length, one.candidates, one.seconds, one.free_seconds)),
                percent(one.added),
            ]
            for one in self.overheads
        ]
        return table(heads, rows)

    def _entries(self) -> str:
        heads = ["Sampler", "Calls", "Seconds", "Controls met", "Perplexity", "Distinct 4-grams"]
        rows = [
            [
                entry.name,
                f"{entry.denoiser_calls} + {entry.classifier_calls}",
                str(entry.seconds),
                percent(entry.success) + ("" if entry.judged else " (own verdict)"),
                number(entry.perplexity),
                number(entry.distinct),
            ]
            for entry in self.entries
        ]
        if any(entry.tags is not None for entry in self.entries):
            heads.insert(4, "Tags")
            for row, entry in zip(rows, self.entries, strict=True):
                row.insert(4, percent(entry.tags))
        if self.paper_seconds:
            heads.append("Speed-up")
            for row, entry in zip(rows, self.entries, strict=True):
                row.append(f"{self.paper_seconds / entry.seconds.median:,.0f}×")
        return table(heads, rows)
