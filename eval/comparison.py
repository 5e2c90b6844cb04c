"""Whether a control's guidance earns its cost, on a user's own targets and judge."""

import runpy
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module

from ctrlgen import Bundle, CtrlgenError, DiffusionLM, InputError
from ctrlgen.eval.generations import generate
from ctrlgen.eval.goals import CheckedGoal, Goal, Target, goal_of
from ctrlgen.eval.markdown import escape, number, percent, table
from ctrlgen.eval.measure import Result, measure
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.teacher import FluencyJudge
from ctrlgen.files.locate import locate
from ctrlgen.files.weights import Weights
from ctrlgen.text.corpus import CorpusSummary

Judge = Callable[[str, Tokens], bool | None]
RERANKED = 8  # unguided candidates for each sample
UNSTEERED = {"guidance_steps": 0, "hints": False, "constraints": False, "repair": 0}
RERANKING = UNSTEERED | {"best_of": RERANKED, "tolerance": 0}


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
    """Read apart from the rest of the bundle, whose denoiser may have a backbone to download."""
    tensors = Weights.read(locate(model) / "corpus.safetensors").tensors
    return CorpusSummary(**{name: tensor.numpy() for name, tensor in tensors.items()})


def compare(
    lm: DiffusionLM, targets: Sequence[Target], n: int, seed: int, teacher: FluencyJudge | None
) -> dict[str, Result]:
    """Reranking keeps a control's layout and say, and its constraint if it has no gradient."""
    runs = {
        "guided": generate(lm, targets, n, seed),
        f"reranked, best of {RERANKED}": generate(lm, targets, n, seed, **RERANKING),
        "uncontrolled": generate(lm, [Target([])] * len(targets), n, seed),
    }
    return {name: measure(targets, run, teacher, lm.bundle.corpus) for name, run in runs.items()}


def control_table(results: Mapping[str, Result], first_head: str = "Task") -> str:
    heads = "Samples / targets|Success, % (95% interval)|Verdict agrees|Calls|Seconds"
    rows = [
        [
            name,
            f"{r.samples} / {r.targets}",
            "; ".join(f"{measure} {score}" for measure, score in r.scores.items()) or "–",
            percent(r.verdict_agreement),
            "{:.0f} + {:.0f}".format(*r.calls) if any(r.calls) else "–",
            number(r.seconds or None),
        ]
        for name, r in results.items()
    ]
    return table([first_head, *heads.split("|")], rows)


def summary(results: Mapping[str, Result]) -> str:
    judges = sorted({judge for result in results.values() for judge in result.judges})
    rows = [
        [
            name,
            number(r.perplexity),
            number(r.distinct),
            percent(r.verbatim),
            number(r.length_mean, 1),
        ]
        for name, r in results.items()
    ]
    text = table(["", "Perplexity", "Distinct 4-grams", "Verbatim", "Length"], rows)
    credit = [escape(f"Judged by {' and '.join(judges)}.")] * bool(judges)
    teachers = {result.teacher for result in results.values() if result.teacher}
    credit += [escape(f"Perplexity is under {teacher}.") for teacher in teachers]
    return "\n\n".join([control_table(results, ""), text, *credit])
