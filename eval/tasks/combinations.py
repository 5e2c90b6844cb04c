"""Random satisfiable combinations of exact controls. None may be missed, and none refused."""

from functools import partial
from itertools import compress

from ctrlgen import Control
from ctrlgen.controls import Wordlist
from ctrlgen.eval.combinations import Requirement, combination
from ctrlgen.eval.figures import Figures, Style
from ctrlgen.eval.goals import CheckedGoal, Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.measure import Outputs
from ctrlgen.text.tokens import text_of

FIRST_SEED = 600_000  # those below are for tests and tuning
COUNT = Style("success", better=-1, digits=0)


def targets(seeds: range) -> list[Target]:
    return [*map(_target, seeds)]


def control(spec: str) -> Control | str:
    """A word list is given in Python, since its spec would have to name a file."""
    name, _, value = spec.partition("=")
    return Wordlist(value.split(",")) if name == "wordlist" else spec


def _target(seed: int) -> Target:
    one = combination(seed)
    goals, controls = [*map(_goal, one.requirements)], [*map(control, one.specs)]
    return Target(goals, controls=controls, name=str(seed))


def _goal(requirement: Requirement) -> CheckedGoal:
    return CheckedGoal(requirement.spec, lambda tokens: bool(requirement.holds(text_of(tokens))))


def _failures(outputs: Outputs) -> dict[str, list[bool]]:
    """The harness gives a refused request an empty text."""
    met = [outputs.targets[g.target].met(g.tokens) for g in outputs.generations]
    return {
        "Misses": [bool(text) and not fine for text, fine in zip(outputs.texts, met, strict=True)],
        "Wrong refusals": [not text for text in outputs.texts],
    }


def counts(outputs: Outputs) -> Figures:
    return {
        name: outputs.figure(([failed] for failed in each), COUNT, float)
        for name, each in _failures(outputs).items()
    }


def note(outputs: Outputs) -> str:
    """Which combinations failed, so that they can be made again."""
    names = [target.name for target, _ in outputs.pairs]
    seeds = {name: [*compress(names, each)] for name, each in _failures(outputs).items()}
    return " ".join(f"{name}: seeds {', '.join(some)}." for name, some in seeds.items() if some)


TASKS = [
    Task(
        model,
        model,
        partial(targets, range(FIRST_SEED, FIRST_SEED + count)),
        [counts],
        tuning=partial(targets, range(count)),
        batch=1,
        note=note,
    )
    for model, count in (("e2e", 2000), ("english", 300))
]
