"""The suites of `ctrlgen bench`. Each gives a record for JSON, and blocks of Markdown."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean, median_low
from typing import Any

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.devices import has_fast_int8, samples_in_bfloat16
from ctrlgen.eval import measure
from ctrlgen.eval.bench.drafts import PIECES, time_drafts
from ctrlgen.eval.bench.jobs import JOBS, Jobs
from ctrlgen.eval.bench.speed import matmul_rate, paper_seconds, profile_of
from ctrlgen.eval.bench.timing import Timing, counted, float32, timed
from ctrlgen.eval.generations import Generation, generate
from ctrlgen.eval.goals import Target, goal_of
from ctrlgen.eval.markdown import escape, table
from ctrlgen.eval.metrics import distinct_ngrams
from ctrlgen.eval.teacher import FluencyJudge
from ctrlgen.models.adapted import AdaptedDenoiser
from ctrlgen.writers.pretrained import WRITER

Record = dict[str, Any]
Report = tuple[Record, list[str]]
EXACT = (
    *("words=12", "chars=60", "word=4:river", "keywords=dog,frisbee,catch"),
    *("include=by the river", "spelling=[^e]*", r"regex=(Why|How) .*\?"),
)
PHRASES = ("Quillo", "notebook", "recycled paper", "$12", "lies flat")
CROWD = (
    *(f"include={phrase}" for phrase in PHRASES),
    *("keywords=desk,write,student,cover,page", "chars=-220", "words=-40", "word=1:The"),
    r"regex=[^;]*\.",
)
COLUMNS = {
    "success": ("Controls met", "{:.0%}"),
    "tags": ("Tags", "{:.0%}"),
    "perplexity": ("Perplexity", "{:.2f}"),
    "distinct": ("Distinct 4-grams", "{:.2f}"),
}


@dataclass
class Bench:
    lm: DiffusionLM
    requests: Sequence[Sequence[str]]  # the `n` samples take them in turn
    n: int
    repeats: int
    seed: int = 0
    teacher: FluencyJudge | None = None

    def decoders(self, names: Sequence[str], steps: int, size: int, canvas: int | None) -> Report:
        """Full-sequence, blockwise, and full-sequence again with the blockwise run's calls."""
        entries, each = [], max(1, steps // 2)
        for name in names:
            # One draft, with no slot ahead of its turn, so that the steps fix the calls.
            run = partial(
                self._entry, decoder=name, canvas=canvas, repair=0, best_of=1, certainty=1
            )
            entries.append(run(f"{name}, {steps} steps", steps=steps))
            blocks = f"{name}, blocks of {size}, {each} steps each"
            entries.append(run(blocks, steps=each, block_size=size))
            calls = entries[-1]["denoiser_calls"]
            entries.append(run(f"{name}, {calls} steps (matched)", steps=calls))
        return {"entries": entries}, self._blocks(entries)

    def presets(self) -> Report:
        bundle, device = self.lm.bundle, self.lm.bundle.device
        int8 = isinstance(bundle.denoiser, AdaptedDenoiser) and has_fast_int8(device)
        formats = " and ".join(["int8"] * int8 + ["bfloat16"] * samples_in_bfloat16(device))
        names = ("fast", "default", "best")
        entries = [self._entry(f"{name}, {formats or 'float32'}", preset=name) for name in names]
        if formats:
            with float32(bundle):
                entries += [self._entry(f"{name}, float32", preset=name) for name in names[:2]]
        paper, rate = paper_seconds(device, self.n), matmul_rate(device)
        record = {"entries": entries, "paper_seconds": paper, "matmul_gflops": rate / 1e9}
        note = (
            f"The paper's configuration would take {paper:,.0f} s, extrapolated from a few steps "
            "on random weights."
        )
        if device.type == "cpu":
            profile = profile_of(lambda: self._write(self.n), entries[1]["seconds"].median, rate)
            shares = ", ".join(f"{kind} {share:.0%}" for kind, share in profile.time_shares.items())
            record["profile"] = profile
            note += (
                f" The default preset reaches {profile.rate_share:.0%} of the float32 "
                f"matrix-product rate, {rate / 1e9:.0f} GFLOP/s. Its time: {shares}."
            )
        return record, [*self._blocks(entries, paper), note]

    def exact(self) -> Report:
        """What an exact control adds to a free sample of the same length and candidates."""
        records, rows = [], []
        for name, specs in self._exact_requests().items():
            usual = self.lm.generate(specs, self.n, self.seed, preset="fast")
            length, settings = (
                median_low(len(s.tokens) for s in usual),
                self.lm.plan(specs).settings,
            )
            options: Record = settings.model_dump() | {"tolerance": 0}
            write = partial(self.lm.generate, n=self.n, seed=self.seed, **options)
            held, free = (self._time(write, [*some, f"length={length}"]) for some in (specs, []))
            record = {"controls": specs, "length": length, "candidates": settings.best_of}
            plan = self._time(self.lm.plan, specs)
            records.append(record | {"plan_seconds": plan, "seconds": held, "free_seconds": free})
            row = {"Controls": name, "Tokens": length, "Candidates": settings.best_of, "Plan": plan}
            added = f"{held.median / free.median - 1:.0%}"
            rows.append(row | {"Seconds": held, "Unconstrained": free, "Added": added})
        note = "They include planning. Both sides draw every candidate, at one length."
        return {"overheads": records}, [f"{self._about()} {note}", table(rows)]

    def _exact_requests(self) -> dict[str, Sequence[str]]:
        """The user's; or else each kind of exact control alone, and then many at once."""
        if any(self.requests):
            return {" + ".join(specs): specs for specs in self.requests}
        words = self.lm.bundle.vocabulary.words[4000::20]
        rare = [w for w in words if w.isalpha() and w[:2].lower() not in " ".join(CROWD).lower()]
        rare += [f"brand{i}" for i in range(1000 - len(rare))]
        bans = [f"exclude={','.join(rare[:1000])}"]
        crowd = "10 phrases, chars, words, word, regex and 1,000 bans"
        return {spec: [spec] for spec in EXACT} | {crowd: [*CROWD, *bans]}

    def start(self, model: str) -> Report:
        """A new process that imports torch, and one that writes one sample at `fast`."""
        sample = ["-m", "ctrlgen", "generate", "-n1", "--seed=0", "--preset=fast", "--model", model]
        sample += [f"--control={spec}" for spec in self.requests[0]]
        run, timings = partial(subprocess.run, check=True, capture_output=True), {}
        for name, arguments in {
            "import torch": ["-c", "import torch"],
            "one sample": sample,
        }.items():
            run([sys.executable, *arguments])  # the warm-up
            timings[name] = self._time(run, [sys.executable, *arguments])
        rows = [{"From a cold start": name, "Seconds": t} for name, t in timings.items()]
        return {"cold_start": timings}, [table(rows)]

    def writer(self) -> Report:
        name, device = self.lm.writer or WRITER, self.lm.bundle.device
        timings = time_drafts(name, device, self.n, self.repeats)
        rows = [{"Runtime": runtime, "Seconds": timing} for runtime, timing in timings.items()]
        note = f"{self._about()} Each is a draft of {PIECES} tokens, by {escape(Path(name).name)}."
        return {"drafts": timings}, [note, table(rows)]

    def jobs(self, names: Sequence[str], model: str) -> Report:
        rows = [*Jobs(self.lm, model).rows(names or JOBS, self.n)]
        note = "Seconds, from one run. In Python the models are loaded, and a command loads them."
        return {"jobs": rows}, [note, table(rows)]

    def rows(self, names: Sequence[str], model: str) -> Report:
        rows = [*Jobs(self.lm, model).waits(names or ["keywords", "facts"])]
        return {"rows": rows}, ["The first text is in seconds, from a cold start.", table(rows)]

    def scaling(self) -> Report:
        """Time and peak memory after a tenth, a half and all of `n` requests of varied lengths."""
        import resource  # not on Windows

        (specs,), unit = self.requests, 1 if sys.platform == "darwin" else 1024
        weights = self.lm.plan(specs).length_weights
        lengths = [n for n in weights.argsort()[::-1][:20] if weights[n] > 0]
        requests = [[*specs, f"length={lengths[i % len(lengths)]}"] for i in range(self.n)]
        start, records, rows = time.perf_counter(), [], []
        for done, _ in enumerate(self.lm.stream(requests, seed=0, preset="fast"), 1):
            if done in (self.n // 10, self.n // 2, self.n):
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
                seconds = time.perf_counter() - start
                records.append({"samples": done, "seconds": seconds, "peak_megabytes": peak})
                rows.append({"Requests": done, "Seconds": round(seconds), "Peak MB": round(peak)})
        return {"scaling": records}, [table(rows)]

    def _time(self, work: Any, *arguments: Any) -> Timing:
        return timed(partial(work, *arguments), self.lm.bundle.device, self.repeats)

    def _write(self, n: int, **options: Any) -> list[Generation]:
        """One request gets all n samples. Several get one at each turn."""
        turns, each = (1, n) if len(self.requests) == 1 else (n, 1)
        batch = {
            i: Target([], controls=self.requests[i % len(self.requests)]) for i in range(turns)
        }
        return generate(self.lm, batch, each, self.seed, **options)

    def _entry(self, name: str, **options: Any) -> Record:
        with counted() as calls:
            self._write(1, **options)
        samples = self._write(self.n, **options)  # which is the warm-up too
        met, figures, judged = [g.satisfied for g in samples], {}, False
        with suppress(CtrlgenError):  # without a judge, the samples' own verdicts stand
            targets = [Target([*map(goal_of, specs)]) for specs in self.requests] * self.n
            figures = measure.success(measure.Outputs(targets, samples))
            met, judged = [targets[g.target].met(g.tokens) for g in samples], True
        return {
            "name": name,
            "options": options,
            "denoiser_calls": calls["denoiser"],
            "classifier_calls": calls["classifier"],
            "seconds": self._time(partial(self._write, **options), self.n),
            "success": fmean(met) if any(self.requests) else None,
            "tags": figures["tags"].value if "tags" in figures else None,
            "judged": judged,
            "perplexity": self.teacher and self.teacher.perplexity(g.text for g in samples),
            "distinct": distinct_ngrams([g.tokens for g in samples]),
        }

    def _about(self) -> str:
        return f"Seconds are for {self.n} samples: the median and range of {self.repeats} runs."

    def _blocks(self, entries: Sequence[Record], paper: float = 0) -> list[str]:
        rows = []
        for e in entries:
            calls = f"{e['denoiser_calls']} + {e['classifier_calls']}"
            row = {"Sampler": e["name"], "Calls": calls, "Seconds": e["seconds"]}
            row |= {
                head: form.format(e[k]) for k, (head, form) in COLUMNS.items() if e[k] is not None
            }
            if e["success"] is not None and not e["judged"]:
                row["Controls met"] += " (own verdict)"
            rows.append(
                row | ({"Speed-up": f"{paper / e['seconds'].median:,.0f}×"} if paper else {})
            )
        notes = [f"Perplexity is under {self.teacher.name}."] if self.teacher else []
        for one, other in combinations(entries, 2):
            if one["seconds"].overlaps(other["seconds"]):
                notes.append(f"The times of “{one['name']}” and “{other['name']}” overlap.")
        about = f"{self._about()} Calls are for one sample, counted at the networks."
        return [about, table(rows), *map(escape, notes)]
