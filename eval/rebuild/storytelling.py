"""The `stories` bundle: `english`, tuned on stories, on a wider canvas."""

from collections.abc import Sequence

from ctrlgen.devices import make_accelerator
from ctrlgen.eval.corpora import stories
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.training.card import model_card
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
ABOUT = """\
It writes short everyday stories in English, fills gaps in them, and **makes up its facts**.
`make stories` rebuilds it.

## Data and licence

ROCStories (Mostafazadeh et al. 2016), less every story whose first and last sentences are an aNLG
dev or test pair. Each story is seen whole, as each middle sentence between its first and last, and
as one sentence alone. The corpus's authors hand it out for research through a request form, and no
licence has been verified for it, or so for these weights.

They were tuned from `english` (CC BY-SA 4.0), whose card credits its sources, and whose classifiers
these are. Both adapt `FacebookAI/roberta-base` (Liu et al. 2019, MIT), which is downloaded on first
use."""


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
        bundle.card = model_card("stories", ABOUT, bundle, recipe)
        build.save("stories", bundle)
