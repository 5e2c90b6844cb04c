"""What a table is measured on: tasks with their targets, a corpus, and a fluency judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ctrlgen.eval import e2e
from ctrlgen.eval.baselines.infilling import Triple
from ctrlgen.eval.baselines.trainer import Budget, GoalsOf
from ctrlgen.eval.benchmarks import anlg
from ctrlgen.eval.benchmarks.overlap import Metrics
from ctrlgen.eval.corpora import stories
from ctrlgen.eval.goals import Goal, LengthGoal, PosGoal, SemanticGoal, SpanGoal, Target, TreeGoal
from ctrlgen.eval.labellers import PARSER, TAGGER
from ctrlgen.eval.meaning import expressed
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.quality import targets
from ctrlgen.eval.table import paper_targets
from ctrlgen.eval.teacher import FluencyJudge, Teacher
from ctrlgen.training.task import TrainConfig

INFILL = "infill"
INFILL_SUBSET = 300  # aNLG test pairs, unless the profile is the paper's


class Task(NamedTuple):
    """Its name lists the kinds of its goals, as in "semantic-pos"."""

    targets: Callable[[], list[Target]]
    tuning: Callable[[], list[Target]]  # for the baselines' settings


@dataclass(frozen=True)
class Benchmark:
    tasks: Mapping[str, Task]
    corpus: Callable[[], tuple[Sequence[Tokens], Sequence[Tokens]]]  # training and dev sentences
    goals_of: GoalsOf
    teacher: Callable[[], FluencyJudge]
    triples: Callable[[], tuple[Sequence[Triple], Sequence[Triple]]]  # for the infilling baselines
    overlaps: Metrics
    budget: Budget = field(default_factory=Budget)
    infill_budget: Budget = field(default_factory=Budget)
    ablation_minutes: float = 4.0


def _goals_of(kind: str, sentences: Sequence[Tokens]) -> Sequence[Sequence[Goal]]:
    if kind == "length":
        return [[LengthGoal(len(tokens))] for tokens in sentences]
    if kind == "pos":
        return [[PosGoal(tags)] for tags in TAGGER(sentences)]
    if kind == "tree":
        return [[TreeGoal(chart)] for chart in PARSER(sentences)]
    if kind == "span":
        return [[SpanGoal(*cell) for cell in chart.labels.items()] for chart in PARSER(sentences)]
    meanings = {tuple(row.tokens): row.meaning for row in e2e.train_rows() + e2e.dev_rows()}
    stated = (expressed(tokens, meanings[tuple(tokens)]) for tokens in sentences)
    return [[SemanticGoal(dict([pair])) for pair in values.items()] for values in stated]


def _triples() -> tuple[Sequence[Triple], Sequence[Triple]]:
    train, dev = stories.split()
    return stories.triples(train), stories.triples(dev)


PAPER = Benchmark(
    tasks={
        name: Task(cache(published), cache(tuning))
        for name, published, tuning in [
            ("semantic", paper_targets.semantic, targets.semantic_targets),
            ("pos", paper_targets.pos, targets.pos_targets),
            ("tree", paper_targets.tree, targets.tree_targets),
            ("span", paper_targets.span, targets.span_targets),
            ("length", paper_targets.length, targets.length_targets),
            ("semantic-tree", paper_targets.semantic_tree, targets.semantic_tree_targets),
            ("semantic-pos", paper_targets.semantic_pos, targets.semantic_pos_targets),
            (INFILL, lambda: anlg.targets("test"), lambda: anlg.targets("dev")),
        ]
    },
    corpus=lambda: (e2e.sentences(e2e.train_rows()), e2e.sentences(e2e.tuning_rows())),
    goals_of=_goals_of,
    teacher=cache(Teacher.load),
    triples=_triples,
    overlaps=anlg.METRICS,
    infill_budget=Budget(
        # About as many words as the stories model has.
        model=Budget().model.model_copy(update={"min_count": 23, "dropout": 0.0}),
        base=TrainConfig(steps=6000, batch_tokens=2048, keep_best=True, seed=2),
    ),
)
