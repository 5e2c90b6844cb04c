"""From tokenised sentences to a bundle."""

from collections.abc import Callable, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from ctrlgen.bundle import Bundle
from ctrlgen.errors import BundleError
from ctrlgen.files.config import Config
from ctrlgen.files.weights import Weights
from ctrlgen.models.adapted import AdaptedDenoiser
from ctrlgen.models.paper import PaperConfig, PaperDenoiser
from ctrlgen.models.reader import log_frequencies
from ctrlgen.models.recipes import AnyDenoiserConfig, build_denoiser
from ctrlgen.models.small import SmallConfig, SmallDenoiser
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import Canvases
from ctrlgen.training.denoising import AdaptedTask, DenoisingTask, PaperTask, SmallTask
from ctrlgen.training.loop import train
from ctrlgen.training.task import TrainConfig
from ctrlgen.training.tuning import Base
from ctrlgen.training.warm_start import warm_start


class Recipe(Config):
    denoiser: AnyDenoiserConfig
    training: TrainConfig
    min_count: PositiveInt = 5  # rarer words are read as unknown
    table_steps: NonNegativeInt | None = None  # the embeddings are frozen from this step on
    encoder: str | None = None  # a pretrained BERT, whose word vectors to start from
    sentence_gaps: float = Field(0, ge=0, le=1)  # adapted: the share of rows with a sentence hidden

    @model_validator(mode="after")
    def _encoder_has_a_place(self) -> Self:
        size = self.denoiser
        if self.encoder and not (isinstance(size, SmallConfig) and size.dim < (size.rank or 0)):
            raise ValueError("an encoder needs the small recipe, with a rank above its dim")
        return self


# As published for E2E: 200,000 steps of 64 sentences. At this size it needs a GPU.
PAPER = Recipe(
    denoiser=PaperConfig(),
    training=TrainConfig(
        steps=200_000,
        batch_tokens=64 * 64,
        adam_rate=1e-4,
        warmup_steps=0,
        decay_share=1,
        average_steps=10_000,
        validate_every=2000,
    ),
    min_count=11,
)


def train_denoiser(
    sentences: Sequence[Sequence[str]],
    held_out: Sequence[Sequence[str]],
    recipe: Recipe,
    checkpoint: Path | None = None,
    *,
    start: Bundle | None = None,
    base: Base | None = None,
    skip: Callable[[Sequence[str]], bool] = lambda tokens: False,
    **options: Any,
) -> Bundle:
    """Build a vocabulary and train a denoiser. `options` are those of the training loop.

    If there is no checkpoint yet, the run continues from `start`, a bundle saved partway through
    the same recipe. Only the optimisers begin afresh, and warm up again. Texts to `skip` are not
    trained or validated on, but still count toward the vocabulary, the lengths and what is not new.
    With a `base`, that model is tuned, and the result has its words and its classifiers.
    """
    if base and recipe.denoiser != base.config_for(recipe.denoiser.slots):
        raise BundleError(f"the recipe's denoiser is not that of {base.name}, which it is to tune.")
    vocabulary = (base.vocabulary_for if base else Vocabulary.build)(sentences, recipe.min_count)
    slots = recipe.denoiser.slots
    with torch.random.fork_rng():
        torch.manual_seed(recipe.training.seed)
        denoiser = build_denoiser(recipe.denoiser, vocabulary)
    parts = [list(filterfalse(skip, part)) for part in (sentences, held_out)]
    task = _task(denoiser, vocabulary, parts, recipe, base)
    if start is not None:
        if (start.vocabulary.words, start.denoiser.config) != (vocabulary.words, recipe.denoiser):
            raise BundleError("the bundle to start from has another corpus or size. Start afresh.")
        denoiser.load_state_dict(start.denoiser.state_dict())
        options["history"] = start.history
    elif recipe.encoder and isinstance(denoiser, SmallDenoiser):
        warm_start(denoiser, vocabulary, recipe.encoder)
    history = train(task, recipe.training, checkpoint, **options)
    # Rounded as it will be saved, so that classifiers train on the embeddings that ship.
    Weights.of(denoiser).load_into(denoiser)
    corpus = CorpusSummary.of([tokens for tokens in sentences if 0 < len(tokens) <= slots - 2])
    bundle = Bundle(denoiser, vocabulary, corpus, history)
    for source in (base, start):
        if source:
            bundle.adopt_classifiers(source.classifiers)
    return bundle


def _task(
    denoiser: AdaptedDenoiser | SmallDenoiser | PaperDenoiser,
    vocabulary: Vocabulary,
    parts: Sequence[Sequence[Sequence[str]]],
    recipe: Recipe,
    base: Base | None,
) -> DenoisingTask:
    """`parts` are the training texts and the held-out ones."""
    slots = recipe.denoiser.slots
    if isinstance(denoiser, AdaptedDenoiser):
        everything = vocabulary.extended(token for texts in parts for s in texts for token in s)
        train_set, validation_set = (Canvases(texts, everything, slots) for texts in parts)
        counts = train_set.counts()[: len(vocabulary)]
        if base:
            base.start(denoiser, counts)
        else:
            denoiser.lexicon.log_counts.copy_(log_frequencies(counts))
            denoiser.lexicon.fit_projection()
        adapting = AdaptedTask(denoiser, train_set, validation_set, recipe.sentence_gaps)
        adapting.context += f" {base.digest()}" if base else ""
        return adapting
    sets = [Canvases(texts, vocabulary, slots) for texts in parts]
    task = (
        PaperTask(denoiser, *sets)
        if isinstance(denoiser, PaperDenoiser)
        else SmallTask(denoiser, *sets)
    )
    task.table_steps = recipe.table_steps
    denoiser.embedding.requires_grad_(recipe.table_steps != 0)  # which shortens the backward pass
    return task
