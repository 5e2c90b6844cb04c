"""What every noise-aware classifier shares: a small trunk that reads a denoiser's latents."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from math import prod
from typing import Any, Generic, Self, TypeVar

import torch
from torch import Tensor, nn

from ctrlgen.bundle import Bundle
from ctrlgen.classifiers.words import FEATURES, WordModel
from ctrlgen.files.config import Config
from ctrlgen.models.adapted import AdaptedDenoiser
from ctrlgen.models.denoiser import Denoiser, Latents, nearest
from ctrlgen.models.reader import Reader, word_evidence
from ctrlgen.models.schedule import Schedule
from ctrlgen.models.trunk import Trunk, TrunkConfig
from ctrlgen.text.vocabulary import UNK
from ctrlgen.training.batches import Canvases

Label = TypeVar("Label")  # what one sentence is labelled with


class ClassifierConfig(Config):
    classes: tuple[str, ...]
    trunk: TrunkConfig = TrunkConfig(hidden=96, layers=2, heads=4)


def _extend_positions(slots: int, network: nn.Module, saved: dict[str, Tensor], *_: Any) -> None:
    """Fit saved weights to a tuned model's wider canvas, by repeating the last position's."""
    learnt = len(saved.get("reader.from_start", ()))
    for name, own in network.named_parameters():
        if 0 < learnt == len(saved.get(name, ())) < slots == len(own):
            saved[name] = saved[name][torch.arange(slots).clamp(max=learnt - 1)]


class LatentClassifier(nn.Module, ABC, Generic[Label]):
    """Reads `Latents` at any mix of noise levels. `forward` gives the logits that `loss` takes.

    A lexicon is a table of how each word, out of context, relates to the classes. If the denoiser
    has a closed vocabulary, the classifier saves its lexicons and a vector for each word. If the
    denoiser takes new words, it saves a `WordModel` instead, which computes both for any word. The
    classifier then also serves every model tuned from that denoiser.
    """

    table: Tensor

    def __init__(
        self, config: ClassifierConfig, denoiser: Denoiser, **lexicons: tuple[int, ...]
    ) -> None:
        """`lexicons` gives each one's shape, without the last axis, which is the vocabulary."""
        super().__init__()
        self.config, self.shapes = config, lexicons
        self.index = {name: i for i, name in enumerate(config.classes)}
        self.schedule = Schedule(denoiser.config.schedule, denoiser.config.diffusion_steps)
        self.register_buffer("table", denoiser.table.detach().cpu().clone(), persistent=False)
        self.new: dict[str, Tensor] = {}  # per-word tensors for the words that a request adds
        self.word_model, size, rank = None, len(self.table), None
        if isinstance(denoiser, AdaptedDenoiser):
            self.word_model = WordModel(denoiser.lexicon, sum(map(prod, lexicons.values())))
            self.register_load_state_dict_post_hook(lambda network, _: network._fill_word_tables())
            self.register_load_state_dict_pre_hook(
                partial(_extend_positions, denoiser.config.slots)
            )
            rank = FEATURES + denoiser.config.dim
        self.reader = Reader(size, denoiser.config.slots, config.trunk.hidden, rank)
        self.trunk = Trunk(config.trunk)
        for name, shape in lexicons.items():
            self.register_buffer(name, torch.zeros(*shape, size), persistent=not rank)
        if rank:
            self.reader.take_words_from_outside(denoiser.log_unigram.cpu())

    @classmethod
    def load(cls, bundle: Bundle, name: str) -> Self:
        network = bundle.classifier(
            name, lambda config, denoiser: cls(ClassifierConfig.model_validate(config), denoiser)
        )
        return network._with_words(bundle) if bundle.vocabulary.new_words else network

    def features(self, latents: Latents) -> Tensor:
        """A vector for each slot, (batch, slots, hidden)."""
        table, outside = self.table, None
        if "words" in self.new:
            table = torch.cat([table, self.new["table"]])
            outside = self.new["words"], self.new["log_unigram"]

        def expect(some: Latents) -> Tensor:
            return self.reader.expect(word_evidence(some, table, self.schedule), outside)

        def look_up(some: Latents) -> Tensor:
            """An adapted model's latents are so far apart that a clean one has only one word."""
            vectors = torch.cat([self.reader.words, outside[0]]) if outside else self.reader.words
            return vectors[nearest(some.x, table)]

        # Most of the cost is a slot's sum over words. Padding needs none, and a clean slot, which
        # guidance never moves, needs no gradient.
        noisy, clean = latents.noisy, latents.mask & ~latents.noisy
        words = latents.x.new_zeros(*noisy.shape, self.reader.words.shape[1])
        if noisy.any():
            words[noisy] = expect(latents.select(noisy)).float()
        detached = latents._replace(x=latents.x.detach()).select(clean)
        words[clean] = (look_up if self.word_model else expect)(detached).float()
        h = self.reader(words, self.schedule.sigma(latents.t), latents.mask)
        return self.trunk(h, latents.mask)

    def by_word(self, lexicon: str, rows: Any = ...) -> Tensor:
        """Some rows of a lexicon, over the vocabulary of the bundle that it was loaded from."""
        known = self.get_buffer(lexicon)[rows]
        return torch.cat([known, self.new[lexicon][rows]], -1) if self.new else known

    def observe(self, canvases: Canvases, targets: Tensor) -> None:
        """Count the lexicons and word frequencies in the training set, before training."""
        self.count_lexicons(canvases, targets)
        if self.word_model:
            counted = torch.cat([self.get_buffer(name).flatten(0, -2) for name in self.shapes])
            self.word_model.fit(counted.T, canvases.counts())
            self._fill_word_tables()
        else:
            self.reader.set_prior(canvases.counts())

    def _fill_word_tables(self) -> None:
        assert self.word_model
        found = self._word_tables(self.table, *self.word_model.of_vocabulary())
        self.reader.words.copy_(found.pop("words"))
        for name, lexicon in found.items():
            self.get_buffer(name).copy_(lexicon)

    def _word_tables(self, table: Tensor, features: Tensor, rows: Tensor) -> dict[str, Tensor]:
        parts = rows.T.split([prod(shape) for shape in self.shapes.values()])
        pairs = zip(self.shapes.items(), parts, strict=True)
        lexicons = {name: part.reshape(*shape, -1) for (name, shape), part in pairs}
        return lexicons | {"words": torch.cat([features, table], 1)}

    def _with_words(self, bundle: Bundle) -> Self:
        view, words = copy.copy(self), bundle.vocabulary.new_words
        if self.word_model:
            table, log_unigram = (
                whole[-len(words) :].clone()
                for whole in (bundle.denoiser.table, bundle.denoiser.log_unigram)
            )
            view.new = self._word_tables(table, *self.word_model.of_new(words))
            view.new |= {"table": table, "log_unigram": log_unigram}
        else:
            view.new = {
                name: self.get_buffer(name)[..., [UNK] * len(words)] for name in self.shapes
            }
        return view

    @classmethod
    def notes_on(
        cls, sentences: Sequence[Sequence[str]], labels: Sequence[Label]
    ) -> dict[str, Any]:
        """Statistics of the training set, to be saved in the classifier's header."""
        return {}

    @classmethod
    @abstractmethod
    def classes_of(cls, labels: Sequence[Label]) -> list[str]:
        """The classes that a network for these labels needs."""

    @abstractmethod
    def encode(self, labels: Sequence[Label], canvases: Canvases) -> Tensor:
        """The labels of the rows of `canvases` as one tensor of targets."""

    @abstractmethod
    def loss(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """The mean loss of a batch, given its rows of the targets."""

    @abstractmethod
    def hits(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """For each label in the batch, whether the network's first choice is right."""

    @abstractmethod
    def count_lexicons(self, canvases: Canvases, targets: Tensor) -> None:
        """Fill the lexicons from the training set, whose tensors are on the CPU."""
