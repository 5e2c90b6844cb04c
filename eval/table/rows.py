"""The table's rows: each method, the tasks that it runs, and how it is made ready."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ctrlgen import DiffusionLM
from ctrlgen.eval.baselines import writers
from ctrlgen.eval.baselines.infilling import infiller, train_infiller
from ctrlgen.eval.baselines.trainer import BaselineTrainer
from ctrlgen.eval.benchmarks.anlg import gaps_written
from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.generations import Generation, Writer, generate, of_tokens
from ctrlgen.eval.goals import Target
from ctrlgen.eval.measure import PARSED_PEERS, measure
from ctrlgen.eval.table.benchmark import INFILL, Benchmark
from ctrlgen.files.locate import weights_digest
from ctrlgen.text.tokens import detokenize

SINGLE = ("semantic", "pos", "tree", "span", "length")
COMPOSED = ("semantic-tree", "semantic-pos")
GUIDANCE_ONLY: dict[str, Any] = {
    "decoder": "diffusion",
    "guidance_slack": 0.0,
    "hints": False,
    "pin_end": False,  # which switches constraints off too
    "full_canvas": True,
    "repair": 0,
    "best_of": 1,
    # With nothing else to help it, guidance needs a longer chain, and no word bias to fight.
    "variety": 0.0,
    "steps": 72,
    "stop": 0.4,
    "step_size": 0.18,
    "fluency_weight": 0.002,
}
GUIDANCE_BY_TASK: dict[str, dict[str, Any]] = {
    "tree": {"clamp": False, "stop": 0.5, "fluency_weight": 0.004},
    "span": {"stop": 0.5, "fluency_weight": 0.01},
    "length": {"steps": 24, "stop": 0.55, "step_size": 0.4, "fluency_weight": 0.01},
}
# The paper tunes these for each task. Over 200 steps, larger ones push the latents off the words.
_PAPER_SYNTAX = {"step_size": 0.06, "fluency_weight": 0.0005}
PAPER_BY_TASK: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("pos", "tree", *COMPOSED), _PAPER_SYNTAX),
    "span": {"step_size": 0.15},
    "length": {"step_size": 0.2},
}
TUNING_TARGETS = 30
TUNING_PAIRS = 150  # BLEU is too noisy on fewer
TEMPERATURES = (0.5, 0.75, 1.0)
BABBLE = 2.0  # times the perplexity of human text
MOST_CANDIDATES = 256


@dataclass
class Models:
    """The models behind the rows, each loaded or trained when it is first needed."""

    benchmark: Benchmark
    model: str
    infill_model: str
    cache: Path

    def model_for(self, task: str) -> str:
        return self.infill_model if task == INFILL else self.model

    def __post_init__(self) -> None:
        self._load = cache(DiffusionLM.from_pretrained)

    def lm(self, task: str) -> DiffusionLM:
        return self._load(self.model_for(task))

    @cached_property
    def trainer(self) -> BaselineTrainer:
        b = self.benchmark
        return BaselineTrainer(*b.corpus(), b.goals_of, self.cache / "baselines", b.budget)

    @cached_property
    def infill_trainer(self) -> BaselineTrainer:
        b = self.benchmark
        train, dev = ([[*x, *y, *z] for x, y, z in part] for part in b.triples())
        return BaselineTrainer(train, dev, b.goals_of, self.cache / "baselines", b.infill_budget)


class Method(NamedTuple):
    write: Writer  # a row of ours is sent to other processes, so it must pickle
    note: str = ""  # its size, its budget and what was tuned, for the table
    identity: Any = None  # with the note, everything that its samples depend on


class Row(NamedTuple):
    kind: Literal["ours", "human", "baseline"]
    label: str
    tasks: Sequence[str]
    prepare: Callable[[Models, str], Method]
    seconds: float  # a sample on two cores, roughly, until a run has measured it
    targets: int | None = None  # a slow row's subset, unless the profile is the paper's
    repeats: bool = True  # whether more samples would differ
    pair_seconds: float = 1.0  # `seconds` for `infill`, where a sample is one of many candidates

    def pace(self, task: str) -> float:
        return self.pair_seconds if task == INFILL else self.seconds


def _ours(models: Models, task: str, **options: Any) -> Method:
    lm, digest = models.lm(task), weights_digest(models.model_for(task))
    settings = lm.plan(models.benchmark.tasks[task].targets()[0].specs, **options).settings
    return Method(partial(generate, lm, **options), f"weights {digest}", settings)


def _guidance(models: Models, task: str) -> Method:
    return _ours(models, task, **GUIDANCE_ONLY | GUIDANCE_BY_TASK.get(task, {}))


def _paper(models: Models, task: str) -> Method:
    return _ours(models, task, preset="paper", **PAPER_BY_TASK.get(task, {}))


def _uncontrolled(models: Models, task: str) -> Method:
    lm, digest = models.lm(task), weights_digest(models.model)
    return Method(partial(_free, lm), f"weights {digest}", lm.plan(None).settings)


def _free(lm: DiffusionLM, targets: Sequence[Target], n: int, seed: int) -> list[Generation]:
    return generate(lm, [Target([])] * len(targets), n, seed)


def _human(models: Models, task: str) -> Method:
    """A target's own sentence, or else sentences that meet it: from dev, then from training."""
    train, dev = (random.Random(0).sample(part, len(part)) for part in models.benchmark.corpus())

    def write(targets: Sequence[Target], n: int, seed: int) -> list[Generation]:
        found = []
        for i, target in enumerate(targets):
            pool = [target.source] if target.source else [*dev, *train]
            for goal in () if target.source else target.goals:
                for labeller in goal.labellers():
                    labeller(pool := pool[:PARSED_PEERS])
            peers = (t for t in pool if target.source or all(goal.met(t) for goal in target.goals))
            found += [of_tokens(i, tokens) for tokens in islice(peers, n)]
        return found

    return Method(write)


def _baseline(make: Callable[..., Writer], models: Models, task: str) -> Method:
    return Method(
        make(models.trainer, task.split("-")), models.trainer.describe(), models.trainer.budget
    )


def best_strength(trials: Mapping[float, tuple[float, float]], human_perplexity: float) -> float:
    """Given each one's success and perplexity, the most successful that does not babble."""
    limit = max(BABBLE * human_perplexity, min(perplexity for _, perplexity in trials.values()))
    return max((s for s in trials if trials[s][1] <= limit), key=lambda s: trials[s][0])


def _tuned(make: Callable[..., Writer], grid: Sequence[float], models: Models, task: str) -> Method:
    targets = models.benchmark.tasks[task].tuning()[:TUNING_TARGETS]
    teacher, trials = models.benchmark.teacher(), {}
    for value in grid:
        generations = make(models.trainer, task.split("-"), value)(targets, 2, 0)
        result = measure(targets, generations, teacher)
        trials[value] = (result.success(task), result.perplexity or math.inf)
    human = map(detokenize, models.benchmark.corpus()[1][::10])
    best = best_strength(trials, teacher.perplexity(human))
    note = f"{models.trainer.describe()}; strength {best:g}, tuned among {list(grid)}"
    return Method(make(models.trainer, task.split("-"), best), note, models.trainer.budget)


def _best_of_n(models: Models, task: str) -> Method:
    """As many FT samples as fit in the time of one default sample, on the tuning targets."""
    targets, kinds = models.benchmark.tasks[task].tuning()[:8], task.split("-")
    ours = generate(models.lm(task), targets, 2, 0)[0].seconds
    theirs = writers.fine_tuned(models.trainer, kinds, 16)(targets, 1, 0)[0].seconds / 16
    # A power of two, so that the noise of a timing seldom changes it.
    n = min(2 ** round(math.log2(max(ours / theirs, 1))), MOST_CANDIDATES)
    note = f"{models.trainer.describe()}; best of {n} by its own likelihood"
    return Method(writers.fine_tuned(models.trainer, kinds, n), note, models.trainer.budget)


def _infiller(sees_right: bool, models: Models, task: str) -> Method:
    trainer, pairs = models.infill_trainer, models.benchmark.tasks[task].tuning()[-TUNING_PAIRS:]
    lm = train_infiller(trainer, *models.benchmark.triples(), sees_right)
    make = partial(infiller, lm, trainer.vocabulary, sees_right)
    best = max(TEMPERATURES, key=lambda t: bleu(*gaps_written(pairs, make(t)(pairs, 1, 0))).mean)
    size = trainer.describe().partition(", then")[0]
    more = "" if sees_right else f", then {trainer.budget.tuned.steps:,} with no right context"
    tuned = f"temperature {best:g}, tuned among {list(TEMPERATURES)}"
    note = f"{size}{more}, on stories with no download address; {tuned}"
    return Method(make(best), note, trainer.budget)


_ALL, _CONTROLS = (*SINGLE, *COMPOSED, INFILL), (*SINGLE, *COMPOSED)
_BEST = partial(_ours, preset="best")
_FUDGE = partial(_tuned, writers.with_fudge, (1, 2, 4, 8, 20, 50, 120))
_PPLM = partial(_tuned, writers.with_pplm, (0.04, 0.15, 0.6))
ROWS = {
    "default": Row("ours", "ctrlgen default †", _ALL, _ours, 0.6, pair_seconds=4),
    "best": Row("ours", "ctrlgen best †", _ALL, _BEST, 2.5, 40, pair_seconds=8),
    "guidance": Row("ours", "ctrlgen guidance only", _CONTROLS, _guidance, 1.2, 100),
    "paper": Row("ours", "ctrlgen, the paper's sampler", _CONTROLS, _paper, 5, 20),
    "uncontrolled": Row("ours", "ctrlgen, uncontrolled", _CONTROLS, _uncontrolled, 0.3, 50),
    "human": Row("human", "Human text", _CONTROLS, _human, 0, repeats=False),
    "fudge": Row("baseline", "FUDGE", _CONTROLS, _FUDGE, 0.03),
    "pplm": Row("baseline", "PPLM", ("semantic",), _PPLM, 2),
    "ft-sample": Row("baseline", "FT-sample", SINGLE, partial(_baseline, writers.fine_tuned), 0.02),
    "ft-search": Row(
        "baseline", "FT-search", SINGLE, partial(_baseline, writers.searched), 0.05, None, False
    ),
    "ft-best": Row("baseline", "FT, best of n at our time", _CONTROLS, _best_of_n, 0.6, 40),
    "poe": Row(
        "baseline", "FT product of experts", COMPOSED, partial(_baseline, writers.fine_tuned), 0.03
    ),
    "left-only": Row("baseline", "Left context only", (INFILL,), partial(_infiller, False), 0.5),
    "infiller": Row(
        "baseline", "Autoregressive infiller", (INFILL,), partial(_infiller, True), 0.5
    ),
}
