"""The `english` bundle."""

import random
from dataclasses import replace
from typing import Any

from ctrlgen.classifiers.training import Examples
from ctrlgen.devices import make_accelerator
from ctrlgen.eval.corpora import english
from ctrlgen.eval.labellers import PARSER, TAGGER, Labeller
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.models.adapted import AdaptedConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

RECIPE = Recipe(
    denoiser=AdaptedConfig(),
    # For two processes, each with a batch of this size: about 8 core-hours in bfloat16. The rate
    # falls once validation gains under 0.01 in two core-hours at the full one.
    training=TrainConfig(
        steps=8400,
        batch_tokens=400,
        adam_rate=8e-4,
        warmup_steps=50,
        decay_share=1 / 6,
        average_steps=300,
    ),
    min_count=7,
)
LABELLED = 40_000  # texts that the classifiers learn from
CLASSIFIER = TrainConfig(steps=2400, batch_tokens=512, validate_every=1200)


def denoiser(build: Build) -> None:
    sentences, passages = english.rows("train"), english.rows("passages")
    bundle = train_denoiser(
        english.training_mix(sentences, passages),
        [row.tokens for row in english.rows("dev")[english.VALIDATION]],
        RECIPE,
        build.runs / "english-denoiser.pt",
        start=build.start_bundle(),
        stop=build.stop,
    )
    if make_accelerator().is_main_process:
        # Free samples are as long as the corpus's sentences, whatever the mix made of them.
        lengths = CorpusSummary.of([row.tokens for row in sentences]).length_counts
        bundle.corpus = replace(bundle.corpus, length_counts=lengths)
        build.save("english", bundle, RECIPE)


def pos(build: Build) -> None:
    build.teach("english", "pos", _examples(TAGGER), TAGGER.name(), CLASSIFIER)


def tree(build: Build) -> None:
    """Parsing takes a deeper network than tagging does, and longer."""
    training = CLASSIFIER.model_copy(update={"steps": 2 * CLASSIFIER.steps})
    trunk = TrunkConfig(hidden=128, layers=4, heads=4)
    build.teach("english", "tree", _examples(PARSER), PARSER.name(), training, trunk)


def _examples(label: Labeller[Any]) -> list[Examples[Any]]:
    mix = english.training_mix(english.rows("train"), english.rows("passages"))
    held_out = [row.tokens for row in english.rows("dev")[english.VALIDATION]]
    parts = random.Random(0).sample(mix, LABELLED), held_out
    return [Examples(part, label(part)) for part in parts]
