"""The methods that are run: ours, and two uses of a left-to-right model, each given our time."""

import math
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

from ctrlgen import DiffusionLM, InputError
from ctrlgen.control import writes
from ctrlgen.eval.baselines.masked import masked
from ctrlgen.eval.baselines.pretrained import Draft, Prompt, pretrained
from ctrlgen.eval.baselines.prompted import prompted
from ctrlgen.eval.benchmarks.collie_controls import Sentence
from ctrlgen.eval.benchmarks.tasks import Request, Task
from ctrlgen.eval.generations import Generation
from ctrlgen.files.locate import weights_digest
from ctrlgen.sampling.plan import bind

OURS, PROMPTED, MASKED = ROWS = ("ours", "prompted", "masked")
BASELINE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MOST_CANDIDATES = 512
_load = cache(DiffusionLM.from_pretrained)
_warm: set[object] = set()


class Models(NamedTuple):
    """By name, so that each process loads its own."""

    ours: str = "english"
    preset: str = "default"
    baseline: str = BASELINE


class Case(NamedTuple):
    problem: Any
    request: Request

    @property
    def specs(self) -> list[str]:
        return [*(control.spec for control in self.request.controls), self.request.instruction]


def cases_of(task: Task) -> list[Any]:
    """Each is a Case, which `make_run` takes in a target's place."""
    return [Case(problem, task.request(problem)) for problem in task.problems]


@dataclass(frozen=True)
class Writer:
    """Writes one text for each case, alone, and times it on the processor's clock."""

    row: str
    task: Task
    models: Models
    candidates: int = 1  # of a baseline

    def __call__(self, cases: Sequence[Any], _: int, seed: int) -> list[Generation]:
        if (key := (self.row, self.task.name, self.models)) not in _warm:
            problem, _answer = self.task.solved()[0]  # so that loading is not timed
            replace(self, candidates=1).write(Case(problem, self.task.request(problem)), 0)
            _warm.add(key)
        generations = []
        for i, case in enumerate(cases):
            start = time.process_time()
            text = self._attempt(case, seed + i)
            seconds = round(time.process_time() - start, 3)
            generations.append(Generation(target=i, text=text, seconds=seconds))
        return generations

    @property
    def note(self) -> str:
        if self.row == OURS:
            ours, preset, _ = self.models
            return f"ctrlgen, {ours} (weights {weights_digest(ours)}), {preset} preset"
        return f"{self.models.baseline.split('/')[-1]}, {self.row}, best of {self.candidates}"

    def write(self, case: Case, seed: int) -> str:
        lm, (controls, instruction) = _load(self.models.ours, "cpu"), case.request
        if self.row == OURS:
            return lm.generate(controls, seed=seed, preset=self.models.preset)[0].text
        model, solved = pretrained(self.models.baseline), self.task.solved()
        prompt = Prompt([(self.task.request(p).instruction, a) for p, a in solved], instruction)
        if self.row == PROMPTED:
            return self._best(case, prompted(model, prompt, self.candidates, seed))
        whole = any(isinstance(control, Sentence) for control in controls)
        plan = lm.plan(controls if whole else [*controls, Sentence()])
        drafts = masked(model, prompt, plan, self.candidates, seed)
        return max(drafts, key=lambda draft: draft.likelihood).text

    def _attempt(self, case: Case, seed: int) -> str:
        """A request that is refused counts as an empty text, which fails."""
        try:
            return self.write(case, seed)
        except InputError as error:
            warnings.warn(f"{self.task.name}, {self.row}: {error}", RuntimeWarning, stacklevel=2)
            return ""

    def _best(self, case: Case, drafts: list[Draft]) -> str:
        """The likeliest that passes the exact check, or else the classifier that steers."""
        texts = [draft.text for draft in sorted(drafts, key=lambda draft: -draft.likelihood)]
        if self.task.exact:
            return next(filter(case.problem.met, texts), texts[0])
        scorers = [
            c for c in case.request.controls if writes(c, "score") and c.threshold > -math.inf
        ]
        _, bound = bind(scorers, _load(self.models.ours, "cpu").bundle)
        passing = (t for t in texts if all(c.score([t])[0] >= c.threshold for c, _ in bound))
        return next(passing, texts[0])


def candidates_within(seconds: float, writer: Writer, cases: Sequence[Case]) -> int:
    """How many candidates take a baseline that long, by the secant method on these cases."""

    def cost(n: int) -> float:
        return fmean(g.seconds for g in replace(writer, candidates=n)(cases, 1, 0))

    n, least = 16, cost(1)
    for _ in range(2):
        each = max(cost(n) - least, 1e-3) / max(n - 1, 1)
        n = min(max(1 + math.ceil((seconds - least) / each), 2), MOST_CANDIDATES)
    return n
