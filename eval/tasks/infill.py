"""aNLG: write the sentence that belongs between two others. Only that gap is scored."""

from dataclasses import replace
from functools import partial
from typing import Literal

from ctrlgen.eval import measure
from ctrlgen.eval.benchmarks.bertscore import bert_score
from ctrlgen.eval.benchmarks.overlap import bleu, cider, rouge_l
from ctrlgen.eval.corpora import anlg, stories
from ctrlgen.eval.figures import Figures
from ctrlgen.eval.goals import Instruction, Target, goal_of
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.measure import Metric, Outputs
from ctrlgen.eval.readings import reading
from ctrlgen.eval.tasks import syntax
from ctrlgen.eval.tasks.benchmark import benchmark
from ctrlgen.writers.brief import Brief

OVERLAPS = {"BLEU-4": bleu, "ROUGE-L": rouge_l, "CIDEr": cider, "BERTScore": bert_score}
SCORER = "BLEU-4, ROUGE-L and CIDEr follow aNLG's own scorer: split on spaces, case kept."
MEASURED = 200  # dev pairs. Those after them are for tuning


def targets(part: Literal["dev", "test"], start: int = 0) -> list[Target]:
    return [
        Target(
            [goal_of(f"infill={left} ___ {right}")],
            context=f"{left} ___ {right}",
            references=references,
            quoted=(left, right),
            name=key,
        )
        for key, left, right, references in anlg.pairs(part)[start:]
    ]


def gap(target: Target, text: str) -> str:
    left, right = target.quoted
    return text.removeprefix(left).removesuffix(right).strip()


def of_gaps(metric: Metric) -> Metric:
    return lambda outputs: metric(outputs.edited(gap))


def overlaps(outputs: Outputs) -> Figures:
    given = outputs.texts, [target.references for target, _ in outputs.pairs]
    return {n: outputs.remember((n, given), partial(f, *given)) for n, f in OVERLAPS.items()}


def _gaps(start: int, stop: int | None) -> list[Target]:
    """With no goal, since a baseline writes only the gap."""
    found = []
    for target in targets("dev")[start:stop]:
        before, after = target.quoted
        asked = Instruction(brief=Brief("bridge", lines=3, before=(before,), after=after))
        found.append(target._replace(goals=[], controls=target.specs, instruction=asked))
    return found


GAPS = benchmark(
    "anlg",
    partial(_gaps, 0, MEASURED),
    partial(_gaps, MEASURED, None),
    [of_gaps(overlaps)],
    ["fits"],
    readable=gap,
    model="stories",
    title="aNLG dev: the sentence between two others",
    note=lambda _: SCORER,
)
TEST = Task(
    "infill",
    "stories",
    partial(targets, "test"),
    [of_gaps(overlaps)],
    tuning=partial(targets, "dev", MEASURED),
    inputs=300,
    spread=True,
    batch=10,
    note=lambda _: SCORER,
)
DEV = replace(
    TEST,
    targets=lambda: targets("dev")[:MEASURED],
    metrics=[measure.success, measure.agreement, of_gaps(overlaps)],
    readings=[of_gaps(reading("grammatical")), of_gaps(reading("fits"))],
    title="Infilling",
    shown=20,
)
ORDER = Task(
    "order",
    "stories",
    TEST.tuning,
    metrics=[],
    readings=[of_gaps(reading("fits", 100))],
    inputs=100,
    title="The order of unmasking",
    note=lambda _: "One draft for each tuning pair, with no selection.",
)
TAGS = Task(
    "pos",
    "stories",
    lambda: syntax.tag_lists([story[0] for story in stories.split()[1][:100]]),
    [measure.success, measure.agreement],
    title="The tags of held-out stories' first sentences",
)
