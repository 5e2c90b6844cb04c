"""The `english` bundle."""

from dataclasses import replace

from ctrlgen.devices import make_accelerator
from ctrlgen.eval.corpora import english
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.models.adapted import AdaptedConfig
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.training.card import model_card
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

RECIPE = Recipe(
    denoiser=AdaptedConfig(),
    # For two processes, each with a batch of this size: about 21 core-hours in float32.
    training=TrainConfig(
        steps=18_000,
        batch_tokens=400,
        adam_rate=8e-4,
        warmup_steps=50,
        decay_share=0.5,
        average_steps=300,
    ),
    min_count=7,
)
ABOUT = """\
It writes everyday English, and **makes up its facts**. `make english` rebuilds it."""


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
        bundle.card = model_card("english", ABOUT, bundle, RECIPE)
        bundle.save(build.models / "english", overwrite=True)
