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
from ctrlgen.training.card import model_card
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
ABOUT = """\
It writes everyday English, and **makes up its facts**. `make english` rebuilds it.

## Data and licence

These weights are under CC BY-SA 4.0. They adapt `FacebookAI/roberta-base` (Liu et al. 2019, MIT),
which is downloaded on first use. The training text comes from these sources, with the licences
that they state:

| Source | Licence |
|---|---|
| Tatoeba's English sentences, by its contributors | CC BY 2.0 FR |
| Simple English Wikipedia, which has slips of grammar | CC BY-SA |
| Mozilla Common Voice's sentences | CC0 |
| ETHICS (Hendrycks et al. 2021), some of which describes wrongdoing | MIT |
| Synthetic-Persona-Chat (Jandaghi et al. 2023), written by a model | CC BY |
| Social IQa (Sap et al. 2019) | CC BY, not verified |
| Open English WordNet's examples | CC BY |
| SNLI (Bowman et al. 2015) | CC BY-SA |
| GenericsKB (Bhakthavatsalam et al. 2020) | CC BY |
| WinoGrande (Sakaguchi et al. 2020) | CC BY |
| Pratham Books' stories | CC BY |

The text was gathered from public copies and filtered by rule. The filter and the copies' addresses
were not kept, so the corpus cannot be rebuilt exactly. COCO's captions (Chen et al. 2015, CC BY)
are in the corpus, and count only toward the validation loss and the spread of lengths.

The `pos` classifier learnt from tags model-labelled by spaCy's `en_core_web_md`, and `parser` from
trees model-labelled by the project's stand-in for benepar_en3."""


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
        build.save("english", bundle)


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
