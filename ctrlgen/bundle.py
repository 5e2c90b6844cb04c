"""A model as one folder. Nothing in it is unpickled.

config.json                   format version, the denoiser's config, the vocabulary's digest
vocabulary.json               the words, in id order after the four marks
denoiser.safetensors          with its training history in the header
corpus.safetensors            sentence lengths and digests of the training text
classifiers/NAME.safetensors  each with its config and its embeddings' fingerprint
README.md                     the model card
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, cast

import torch
from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError
from torch import nn

from ctrlgen.errors import BundleError, describe
from ctrlgen.files.atomic import home_path, write_atomically
from ctrlgen.files.config import Config
from ctrlgen.files.locate import locate, weight_files
from ctrlgen.files.weights import Network, Weights, reading
from ctrlgen.models.denoiser import Denoiser
from ctrlgen.models.history import History
from ctrlgen.models.recipes import AnyDenoiserConfig, build_denoiser
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.vocabulary import Vocabulary

FORMAT_VERSION = 2  # 2 added the `adapted` recipe, and the digest of the vocabulary
CARD, CLASSIFIERS = "README.md", "classifiers/*.safetensors"


class BundleConfig(Config):
    format_version: int = FORMAT_VERSION
    denoiser: AnyDenoiserConfig
    vocabulary_digest: str | None = None


class _ClassifierHeader(BaseModel):
    config: dict[str, Any]
    fingerprint: str
    scale: FiniteFloat = 1.0
    control: str = ""


@dataclass(eq=False)
class Bundle:
    """A frozen denoiser with everything that belongs to its latent space."""

    denoiser: Denoiser
    vocabulary: Vocabulary
    corpus: CorpusSummary
    history: History = field(default_factory=History)  # the denoiser's
    card: str = ""
    classifiers: dict[str, Weights] = field(default_factory=dict)
    folder: Path | None = None  # where it was loaded from
    # The name of the writer that serves this request, or None. It is no part of the saved model.
    writer: str | None = None
    base: "Bundle | None" = field(default=None, repr=False)  # what `for_request` made it from
    named_words: frozenset[str] = frozenset()  # the `new_words` of the request's controls
    wanted_words: frozenset[str] = frozenset()  # their layouts' texts, and other `wanted_words`
    _last: tuple[Denoiser, Vocabulary] | None = field(default=None, repr=False, init=False)
    _built: dict[str, nn.Module] = field(default_factory=dict, repr=False)

    @property
    def device(self) -> torch.device:
        return self.denoiser.device

    @property
    def max_length(self) -> int:
        """The most tokens that a text can have."""
        return self.denoiser.config.slots - 2

    def for_request(self, new: Sequence[str], wanted: Iterable[str] = ()) -> Self:
        """A light view, whose vocabulary has the `new` words too."""
        missing = tuple(word for word in dict.fromkeys(new) if word not in self.vocabulary)
        named, required = self.named_words.union(new), self.wanted_words.union(wanted)
        view = replace(self, base=self.base or self, named_words=named, wanted_words=required)
        if missing:
            # The rows of a job often bring the same words, and can then share a batch.
            if not self._last or self._last[1].new_words != missing:
                self._last = self.denoiser.with_words(missing), self.vocabulary.extended(missing)
            view.denoiser, view.vocabulary = self._last
        return view

    def add_classifier(self, name: str, network: nn.Module, config: Config) -> None:
        """Attach a network that was trained on this denoiser's latents."""
        self.classifiers[name] = Weights.of(
            network, config=config.model_dump(), fingerprint=self.denoiser.fingerprint()
        )
        self._built.pop(name, None)

    def adopt_classifiers(self, saved: Mapping[str, Weights]) -> None:
        """Take those of another model's classifiers that read this one's latent space."""
        fingerprint = self.denoiser.fingerprint()
        for name, weights in saved.items():
            if weights.header["fingerprint"] == fingerprint:
                self.classifiers[name] = weights
                self._built.pop(name, None)

    def annotate_classifier(self, name: str, **notes: Any) -> None:
        """Add to a classifier's header: its calibrated `scale`, its `control`, its provenance."""
        saved = self.classifiers[name]
        self.classifiers[name] = Weights(saved.tensors, saved.header | notes)

    def classifier_scale(self, name: str) -> float:
        """The guidance weight that was calibrated for a classifier, or else 1."""
        return float(self.classifiers[name].header.get("scale", 1.0))

    def trained_controls(self) -> dict[str, str]:
        """The controls that only this bundle has, each with the kind of control that runs it."""
        headers = {name: saved.header for name, saved in self.classifiers.items()}
        return {name: header["control"] for name, header in headers.items() if "control" in header}

    def classifier(self, name: str, build: Callable[[Any, Denoiser], Network]) -> Network:
        """The classifier `name`, made once by `build(its config as a dict, the denoiser)`."""
        if name not in self._built:
            if name not in self.classifiers:
                raise BundleError(
                    f"this model has no {name} classifier. Add one with `ctrlgen train-control`."
                )
            saved = self.classifiers[name]
            if saved.header.get("fingerprint") != self.denoiser.fingerprint():
                raise BundleError(
                    f"the {name} classifier was trained on other embeddings than this model's. "
                    "Train it again on this model."
                )
            with reading(CLASSIFIERS.replace("*", name)):
                network = build(saved.header["config"], (self.base or self).denoiser)
            self._built[name] = saved.load_into(network).to(self.device)
        return cast(Network, self._built[name])

    @classmethod
    def load(cls, model: str | Path, device: torch.device | str = "cpu") -> Self:
        folder = locate(model)
        config = _read_config(folder / "config.json")
        vocabulary = _read_vocabulary(folder / "vocabulary.json", config.vocabulary_digest)
        with reading(folder / "config.json"):
            denoiser = build_denoiser(config.denoiser, vocabulary)
        with reading(path := folder / "denoiser.safetensors"):
            weights = Weights.read(path)
            history = History.model_validate(weights.header)
        with reading(path := folder / "corpus.safetensors"):
            corpus = CorpusSummary(**{k: v.numpy() for k, v in Weights.read(path).tensors.items()})
        with reading(path := folder / CARD):
            card = path.read_text("utf-8", errors="replace") if path.exists() else ""
        classifiers = read_classifiers(folder)
        weights.load_into(denoiser).to(device)
        return cls(denoiser, vocabulary, corpus, history, card, classifiers, folder)

    def save(self, folder: str | Path, overwrite: bool = False, card_name: str = CARD) -> None:
        folder = home_path(folder)
        config = BundleConfig.model_validate(
            {"denoiser": self.denoiser.config, "vocabulary_digest": _digest(self.vocabulary.words)}
        )
        corpus = {name: torch.from_numpy(value) for name, value in vars(self.corpus).items()}
        files: dict[str, bytes | str] = {
            "vocabulary.json": json.dumps(self.vocabulary.words, ensure_ascii=False) + "\n",
            "denoiser.safetensors": Weights.of(
                self.denoiser, **self.history.model_dump()
            ).to_bytes(),
            "corpus.safetensors": Weights(corpus, {}).to_bytes(),
            **{CLASSIFIERS.replace("*", n): w.to_bytes() for n, w in self.classifiers.items()},
            card_name: self.card,
            "config.json": config.model_dump_json(indent=2) + "\n",
        }
        if not overwrite and (taken := [name for name in files if os.path.lexists(folder / name)]):
            raise BundleError(
                f"{folder} already holds {taken[-1]}. Choose another folder, or ask to overwrite."
            )
        write_atomically({folder / name: content for name, content in files.items()})


def _digest(words: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:16]


def _read_config(path: Path) -> BundleConfig:
    with reading(path):
        fields = json.loads(path.read_bytes())
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BundleError(
            f"this model has format version {version}, and this ctrlgen reads up to "
            f"{FORMAT_VERSION}. Upgrade ctrlgen."
        )
    try:
        return BundleConfig.model_validate(fields)
    except ValidationError as error:
        raise BundleError(f"{path} is not a ctrlgen model's: {describe(error)}.") from error


def _read_vocabulary(path: Path, digest: str | None) -> Vocabulary:
    with reading(path):
        words = TypeAdapter(list[str]).validate_python(json.loads(path.read_bytes()))
        if digest not in (None, _digest(words)):
            raise ValueError("its words or their order are not those that the model learnt")
    return Vocabulary(words)


def read_classifiers(folder: Path) -> dict[str, Weights]:
    return {path.stem: _read_classifier(path) for path in weight_files(folder, CLASSIFIERS)}


def _read_classifier(path: Path) -> Weights:
    with reading(path):
        saved = Weights.read(path)
        _ClassifierHeader.model_validate(saved.header)
    return saved
