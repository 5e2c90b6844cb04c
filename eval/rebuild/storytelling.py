"""The `stories` bundle.

Its vocabulary is eight times E2E's, and a word says far more. So the latents are wider, one narrow
table serves to read and to write words, and both start from a pretrained encoder's word vectors.
The trunk does not: for the same loss, MiniLM's own layers took over twice the time of fresh ones.
"""

from collections.abc import Sequence

from ctrlgen.classifiers.training import Examples
from ctrlgen.eval.corpora import stories
from ctrlgen.eval.labellers import TAGGER
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.card import model_card
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

RECIPE = Recipe(
    denoiser=SmallConfig(
        dim=32, slots=72, rank=128, trunk=TrunkConfig(hidden=256, layers=6, heads=8)
    ),
    training=TrainConfig(
        steps=200_000,
        minutes=515,  # eight hours of two whole cores, with the time that they wait
        batch_tokens=2048,
        adam_rate=0.002,
        muon_rate=0.006,
        average_steps=300,
        compile=True,
    ),
    min_count=38,  # about ten stories, since each is seen in several shapes
    table_steps=0,
    encoder="sentence-transformers/all-MiniLM-L6-v2",
)
TAGGED = 40_000  # texts
ABOUT = """\
It writes short everyday stories in English, and fills gaps in them. `make stories` rebuilds it.

## Data and licence

ROCStories (Mostafazadeh et al. 2016), less every story whose first and last sentences are an aNLG
dev or test pair. Each story is seen whole, as each middle sentence between its first and last, and
as one sentence alone. The corpus's authors hand it out for research through a request form, and no
licence has been verified for it, or so for these weights.

The word vectors started from `all-MiniLM-L6-v2`, which is under Apache-2.0. The recipe's `pos`
classifier learns from tags model-labelled by spaCy's `en_core_web_md`."""


def texts(part: Sequence[stories.Story]) -> list[list[str]]:
    shapes = [*part, *stories.triples(part), *([story[i % 5]] for i, story in enumerate(part))]
    return [[token for sentence in shape for token in sentence] for shape in shapes]


def denoiser(build: Build) -> None:
    train, held_out = stories.split()
    bundle = train_denoiser(
        texts(train),
        texts(held_out[:200]),
        RECIPE,
        build.runs / "stories-denoiser.pt",
        start=build.start_bundle(),
        stop=build.stop,
    )
    bundle.card = model_card("stories", ABOUT, bundle, RECIPE)
    bundle.save(build.models / "stories", overwrite=True)


def pos(build: Build) -> None:
    train, held_out = map(texts, stories.split())
    parts = train[:: len(train) // TAGGED], held_out[::5]
    build.teach("stories", "pos", [Examples(part, TAGGER(part)) for part in parts], TAGGER.name())
