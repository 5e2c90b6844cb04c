"""The fluency teacher and the stand-in parser, which stay outside the wheel."""

from pathlib import Path

from ctrlgen.classifiers.constituency import Benepar
from ctrlgen.eval import e2e, standin
from ctrlgen.eval.corpora import masc
from ctrlgen.eval.left_to_right import LeftToRightConfig
from ctrlgen.eval.metrics import bracket_f1
from ctrlgen.eval.rebuild.parser import fit
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.eval.tasks.paper import spans_recovered
from ctrlgen.eval.teacher import E2E_TEACHER, Teacher
from ctrlgen.files.atomic import write_atomically
from ctrlgen.training.task import TrainConfig

TEACHER = TrainConfig(steps=3600, batch_tokens=2048, validate_every=200, keep_best=True, seed=1)
STAND_IN = TrainConfig(steps=4000, batch_tokens=800, adam_rate=3e-4, warmup_steps=100)
PARSER_RESULTS = Path(__file__).parents[1] / "results" / "parser.md"


def teacher(build: Build) -> None:
    train, dev = e2e.sentences(e2e.train_rows()), e2e.sentences(e2e.dev_rows())
    checkpoint = build.runs / "e2e-teacher.pt"
    Teacher.fit(train, dev, LeftToRightConfig(), TEACHER, checkpoint=checkpoint).save(E2E_TEACHER)


def stand_in(build: Build) -> None:
    train, dev = masc.trees("train"), masc.trees("dev")
    checkpoint = build.runs / "masc-parser.pt"
    weights = fit(train, dev, STAND_IN, checkpoint=checkpoint, stop=build.stop)
    write_atomically({standin.STAND_IN: weights.to_bytes()})
    print(f"Labelled F1 on the dev files: {_f1(standin.load_stand_in(), dev):.1f}")


def score_stand_in(build: Build) -> None:
    """Apart from training, so that the test files and the paper's spans tune nothing."""
    parser, test = standin.load_stand_in(), masc.trees("test")
    page = f"""\
# The stand-in parser

Written by `make parser`, for {parser.name}. Punctuation counts, and PRT is ADVP.

| Measure | % |
|---|---|
| Labelled F1 on {len(test):,} sentences of held-out written MASC files | {_f1(parser, test):.1f} |
| The paper's target spans, made by benepar_en3, that it finds in their sentences | \
{100 * spans_recovered(parser.parse):.1f} |
"""
    write_atomically({PARSER_RESULTS: page})
    print(page)


def _f1(parser: Benepar, trees: list[masc.Parsed]) -> float:
    found = parser.parse([tree.tokens for tree in trees])
    return 100 * bracket_f1(zip(found, (tree.chart for tree in trees), strict=True))
