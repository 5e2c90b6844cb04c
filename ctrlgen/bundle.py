"""A model as one folder. Nothing in it is unpickled.

config.json                   format version and the denoiser's config
vocabulary.json               the words, in id order after the four marks
denoiser.safetensors          with its training history in the header
corpus.safetensors            sentence lengths and digests of the training text
classifiers/NAME.safetensors  each with its config and its embeddings' fingerprint
README.md                     the model card
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, cast

import torch
from pydantic import TypeAdapter, ValidationError
from torch import nn

from ctrlgen.config import Config
from ctrlgen.errors import BundleError, describe
from ctrlgen.files import write_atomically
from ctrlgen.history import History
from ctrlgen.locate import locate
from ctrlgen.models.denoiser import Denoiser
from ctrlgen.models.recipes import AnyDenoiserConfig, build_denoiser
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.weights import Network, Weights

FORMAT_VERSION = 2  # 2 added the `adapted` recipe, whose config names its backbone


class BundleConfig(Config):
    format_version: int = FORMAT_VERSION
    denoiser: AnyDenoiserConfig


@dataclass(eq=False)
class Bundle:
    """A frozen denoiser with everything that belongs to its latent space."""

    denoiser: Denoiser
    vocabulary: Vocabulary
    corpus: CorpusSummary
    history: History = field(default_factory=History)  # the denoiser's
    card: str = ""
    classifiers: dict[str, Weights] = field(default_factory=dict)
    base: "Bundle | None" = field(default=None, repr=False)  # what `for_request` made it from
    named_words: frozenset[str] = frozenset()  # the `new_words` of the request's controls
    wanted_words: frozenset[str] = frozenset()  # and their `wanted_words`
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
        view = replace(self, base=self, named_words=frozenset(new), wanted_words=frozenset(wanted))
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
            network = build(saved.header["config"], (self.base or self).denoiser)
            self._built[name] = saved.load_into(network).to(self.device)
        return cast(Network, self._built[name])

    @classmethod
    def load(cls, model: str | Path, device: torch.device | str = "cpu") -> Self:
        folder = locate(model)
        config = _read_json(folder / "config.json", _parse_config)
        words = _read_json(folder / "vocabulary.json", TypeAdapter(list[str]).validate_python)
        vocabulary = Vocabulary(words)
        denoiser = build_denoiser(config.denoiser, vocabulary)
        corpus = Weights.read(folder / "corpus.safetensors").tensors
        weights = Weights.read(folder / "denoiser.safetensors")
        card = folder / "README.md"
        return cls(
            weights.load_into(denoiser).to(device),
            vocabulary,
            CorpusSummary(**{name: value.numpy() for name, value in corpus.items()}),
            History.model_validate(weights.header),
            card.read_text("utf-8", errors="replace") if card.exists() else "",
            {p.stem: Weights.read(p) for p in sorted(folder.glob("classifiers/*.safetensors"))},
        )

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        folder = Path(folder).expanduser()
        config = BundleConfig.model_validate({"denoiser": self.denoiser.config})
        corpus = {name: torch.from_numpy(value) for name, value in vars(self.corpus).items()}
        files: dict[str, bytes | str] = {
            "vocabulary.json": json.dumps(self.vocabulary.words, ensure_ascii=False) + "\n",
            "denoiser.safetensors": Weights.of(
                self.denoiser, **self.history.model_dump()
            ).to_bytes(),
            "corpus.safetensors": Weights(corpus, {}).to_bytes(),
            **{f"classifiers/{n}.safetensors": w.to_bytes() for n, w in self.classifiers.items()},
            "README.md": self.card,
            "config.json": config.model_dump_json(indent=2) + "\n",
        }
        if not overwrite and (taken := [name for name in files if (folder / name).exists()]):
            raise BundleError(
                f"{folder} already holds {taken[-1]}. Choose another folder, or ask to overwrite."
            )
        write_atomically({folder / name: content for name, content in files.items()})


def _parse_config(fields: Any) -> BundleConfig:
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BundleError(
            f"this model has format version {version}, and this ctrlgen reads up to "
            f"{FORMAT_VERSION}. Upgrade ctrlgen."
        )
    return BundleConfig.model_validate(fields)


def _read_json(path: Path, parse: Callable[[Any], Any]) -> Any:
    try:
        return parse(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise BundleError(f"{path} is not a ctrlgen model's: {describe(error)}.") from error
    except (OSError, ValueError) as error:
        raise BundleError(f"{path} is missing or damaged ({error}). Copy it again.") from error
