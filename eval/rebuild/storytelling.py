"""The `stories` bundle: `english`, tuned on stories, on a wider canvas."""

from collections.abc import Sequence

from ctrlgen.devices import make_accelerator
from ctrlgen.eval.corpora import stories
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig
from ctrlgen.training.tuning import Base

SLOTS = 72
TRAINING = TrainConfig(
    steps=200_000,
    minutes=60,  # of two cores; the clock ends the run
    batch_tokens=800,
    adam_rate=6e-4,
    warmup_steps=20,
    average_steps=100,
    validate_every=250,
    keep_best=True,
)
MIN_COUNT = 20  # about five stories, since each is seen in several shapes
SENTENCE_GAPS = 0.7  # the usual mix seldom hides a whole sentence, which is what a gap asks for
VALIDATED = 40  # stories


def texts(part: Sequence[stories.Story]) -> list[list[str]]:
    shapes = [*part, *stories.triples(part), *([story[i % 5]] for i, story in enumerate(part))]
    return [[token for sentence in shape for token in sentence] for shape in shapes]


def denoiser(build: Build) -> None:
    base = Base.load(build.models / "english")
    recipe = Recipe(
        denoiser=base.config_for(SLOTS),
        training=TRAINING,
        min_count=MIN_COUNT,
        sentence_gaps=SENTENCE_GAPS,
    )
    train, held_out = stories.split()
    bundle = train_denoiser(
        texts(train),
        texts(held_out[:VALIDATED]),
        recipe,
        build.runs / "stories-tuning.pt",
        start=build.start_bundle(),
        base=base,
        stop=build.stop,
    )
    if make_accelerator().is_main_process:
        build.save("stories", bundle, recipe)
