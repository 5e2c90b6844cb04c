"""What the benchmarks and the everyday set share: the order of their inputs, and their columns."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from ctrlgen.eval import measure
from ctrlgen.eval.figures import SUCCESS, Figure, Figures
from ctrlgen.eval.goals import CheckedGoal, Goal, Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.measure import Metric, Outputs
from ctrlgen.eval.metrics import distinct_ngrams
from ctrlgen.eval.readings import labels, reading
from ctrlgen.eval.tasks.text import VARIETY
from ctrlgen.eval.teacher import GPT2
from ctrlgen.text.tokens import text_of, tokenize

INPUTS = 100  # of the quick profile. That many samples are read
HUMAN = "A human reference"
Targets = Callable[[], Sequence[Target]]


def exactly(check: Callable[[str], bool]) -> list[Goal]:
    """The goals of a target that the benchmark's own check decides."""
    return [CheckedGoal("met", lambda tokens: check(text_of(tokens)))]


def checked(outputs: Outputs) -> list[bool]:
    return [bool(g.text) and outputs.targets[g.target].met(g.tokens) for g in outputs.generations]


def are_references(outputs: Outputs) -> bool:
    """If so, BLEU would compare them with themselves."""
    return all(target.others.get(HUMAN) == text for target, text in outputs.pairs)


def benchmark(
    name: str,
    test: Targets,
    tuning: Targets,
    metrics: Sequence[Metric] = (),
    questions: Sequence[str] = ("grammatical",),
    met: Callable[[Outputs], list[bool]] = checked,
    readable: Callable[[Target, str], str] = lambda _, text: text,
    **fields: Any,
) -> Task:
    """The headline is the share that is met and gets a yes to the first of the `questions`.

    `readable` gives a text as the judge of fluency and the readings should see it.
    """

    def text_figures(outputs: Outputs) -> Figures:
        outputs = outputs.edited(readable)
        distinct = distinct_ngrams([tokenize(text.lower()) for text in outputs.texts])
        return measure.perplexity(outputs) | {"Distinct 4-grams": Figure.mean([distinct], VARIETY)}

    def read(outputs: Outputs) -> Figures:
        shown = outputs.edited(readable)
        both = map(min, met(outputs), labels(questions[0], shown, INPUTS))
        asked = [_wrong if q == "wrong" else reading(q, INPUTS) for q in questions]
        return {f"met and {questions[0]}": Figure.mean(both)} | measure.measure(shown, asked)

    every = [lambda outputs: {"met": Figure.mean(met(outputs))}, *metrics, text_figures]
    usual: dict[str, Any] = {"model": "english", "teacher": GPT2, "inputs": INPUTS, "batch": 1}
    fields |= {"targets": lambda: _mixed(test()), "tuning": lambda: _mixed(tuning())}
    return Task(name, metrics=every, readings=[read], **usual | fields)


def _wrong(outputs: Outputs) -> Figures:
    both = map(min, labels("wrong", outputs, INPUTS), (g.satisfied for g in outputs.generations))
    return {"wrong but called satisfied": Figure.mean(both, SUCCESS._replace(better=-1))}


def _mixed(targets: Sequence[Target]) -> list[Target]:
    """In a fixed order that mixes the sources, so that the first few are a fair subset."""
    order = sorted(range(len(targets)), key=lambda i: hashlib.sha256(b"%d" % i).digest())
    return [targets[i] for i in order]
