"""`ctrlgen eval`: a user's own generations, or their targets with and without guidance."""

import runpy
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ctrlgen import Bundle, CtrlgenError, DiffusionLM, InputError
from ctrlgen.eval import measure
from ctrlgen.eval.generations import Generation, generate, timed
from ctrlgen.eval.goals import CheckedGoal, Goal, Target, goal_of
from ctrlgen.eval.markdown import escape, overview
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.teacher import FluencyJudge
from ctrlgen.files.locate import locate
from ctrlgen.files.tables import fold, read_rows
from ctrlgen.files.weights import Weights
from ctrlgen.text.corpus import CorpusSummary

Judge = Callable[[str, Tokens], bool | None]
RERANKED = 8  # unguided candidates for each sample
UNSTEERED = {"guidance_steps": 0, "hints": False, "constraints": False, "repair": 0}
RERANKING: dict[str, Any] = UNSTEERED | {"best_of": RERANKED, "tolerance": 0}
METRICS = (
    *(measure.success, measure.agreement, measure.perplexity, measure.distinct),
    *(measure.verbatim, measure.length, measure.cost),
)


def load_judge(name: str | None) -> Judge | None:
    """From "file.py:function" or "module:function". It is the user's own code, and is run."""
    if name is None:
        return None
    source, _, function = name.rpartition(":")
    try:
        found = runpy.run_path(source) if source.endswith(".py") else vars(import_module(source))
        return found[function]
    except Exception as error:
        raise InputError(f"cannot load the judge {name}: {error!r}. Write FILE.py:NAME.") from error


def target_of(specs: Sequence[str], judge: Judge | None, bundle: Bundle | None = None) -> Target:
    """Where the user's `judge` says None, or there is none, the built-in one is asked."""
    built_in = cache(partial(goal_of, bundle=bundle))

    def check(spec: str, tokens: Tokens) -> bool:
        try:
            verdict = judge(spec, tokens) if judge else None
        except Exception as error:
            raise CtrlgenError(f"the judge failed on {spec}: {error!r}") from error
        return built_in(spec).met(tokens) if verdict is None else bool(verdict)

    def goal(spec: str) -> Goal:
        return CheckedGoal(spec, partial(check, spec)) if judge else built_in(spec)

    return Target([goal(spec) for spec in specs])


def training_text(model: str) -> CorpusSummary:
    """Read without the rest of the bundle, whose denoiser may need a download."""
    tensors = Weights.read(locate(model) / "corpus.safetensors").tensors
    return CorpusSummary(**{name: tensor.numpy() for name, tensor in tensors.items()})


def read_others(
    path: Path, encoding: str | None = None
) -> tuple[list[list[str]], list[Generation]]:
    """The different lists of controls in a file of {"controls": [...], "text": ...}, and its rows.

    A control is a spec, or an object with one, as `ctrlgen generate --json` prints it.
    """
    places: dict[tuple[str, ...], int] = {}
    generations = []
    for where, cells in read_rows(path, ("text", "controls").__contains__, encoding):
        row = {fold(name): value for name, value in cells}
        given = row.get("controls", [])
        items = given if isinstance(given, list) else [given]
        specs = [item.get("spec") if isinstance(item, dict) else item for item in items]
        text = row.get("text", "" if specs else None)  # an empty output is scored, as a failure
        if not all(isinstance(item, str) for item in [text, *specs]):
            raise InputError(f'{where}: write {{"controls": ["length=20"], "text": "…"}}.')
        place = places.setdefault(tuple(map(str, specs)), len(places))
        generations.append(Generation(target=place, text=text))
    return [list(specs) for specs in places], generations


def compare(
    lm: DiffusionLM, targets: Sequence[Target], n: int, seed: int, teacher: FluencyJudge | None
) -> dict[str, Outputs]:
    """Reranking still uses a control's layout, and its constraint if it has no gradient."""
    writers = {
        "guided": partial(generate, lm),
        f"reranked, best of {RERANKED}": partial(generate, lm, **RERANKING),
        "uncontrolled": partial(generate, lm, controlled=False),
    }
    batch = dict(enumerate(targets))
    return {
        name: Outputs(targets, timed(write, batch, n, seed), teacher, lm.bundle.corpus)
        for name, write in writers.items()
    }


def summary(results: Mapping[str, Outputs]) -> str:
    rows = [(name, one, measure.measure(one, METRICS)) for name, one in results.items()]
    judges = sorted({labeller.name() for one in results.values() for labeller in one.labellers})
    notes = [f"Judged by {' and '.join(judges)}."] * bool(judges)
    notes += {f"Perplexity is under {one.teacher.name}." for one in results.values() if one.teacher}
    return "\n\n".join([overview("", rows), *map(escape, notes)])
