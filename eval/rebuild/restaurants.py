"""The `e2e` bundle."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ctrlgen.classifiers.training import Examples
from ctrlgen.eval import e2e
from ctrlgen.eval.labellers import PARSER, TAGGER
from ctrlgen.eval.rebuild import relabelling
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.eval.rebuild.sloppy import is_sloppy
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

RECIPE = Recipe(
    denoiser=SmallConfig(trunk=TrunkConfig(hidden=192, layers=6, heads=6)),
    training=TrainConfig(
        steps=100_000, minutes=245, warmup_steps=100, average_steps=300, compile=True
    ),
    table_steps=1500,
)
TIDY_FROM = 0.45  # of the run; cards/e2e.md states it too


def denoiser(build: Build) -> None:
    parts = e2e.sentences(e2e.train_rows()), e2e.sentences(e2e.dev_rows())
    train = partial(train_denoiser, *parts, RECIPE)
    rough = train(
        build.runs / "e2e-denoiser.pt",
        start=build.start_bundle(),
        stop=lambda history: RECIPE.training.share_done(history) >= TIDY_FROM,
    )
    tidy = train(build.runs / "e2e-denoiser-tidy.pt", start=rough, skip=is_sloppy, stop=build.stop)
    build.save("e2e", tidy, RECIPE)


def pos(build: Build) -> None:
    build.teach("e2e", "pos", _examples(lambda rows: TAGGER(e2e.sentences(rows))), TAGGER.name())


def tree(build: Build) -> None:
    """Parsing takes a deeper network than tagging does."""
    parsed = _examples(lambda rows: PARSER(e2e.sentences(rows)))
    training = TrainConfig(steps=3000, batch_tokens=2048, validate_every=1000)
    trunk = TrunkConfig(hidden=96, layers=4, heads=4)
    build.teach("e2e", "tree", parsed, PARSER.name(), training, trunk)


def semantic(build: Build) -> None:
    """A text is labelled by what it says, whatever its writer was given. Negation takes depth."""
    stated = [relabelling.examples(rows) for rows in _rows()]
    training = TrainConfig(steps=7000, batch_tokens=1024, validate_every=1000)
    trunk = TrunkConfig(hidden=96, layers=3, heads=4)
    build.teach("e2e", "semantic", stated, "the corpus, corrected by rule", training, trunk)


def _examples(label: Callable[[list[e2e.Row]], Sequence[Any]]) -> list[Examples[Any]]:
    return [Examples(e2e.sentences(rows), label(rows)) for rows in _rows()]


def _rows() -> list[list[e2e.Row]]:
    return [e2e.train_rows(), e2e.tuning_rows()[::3]]
