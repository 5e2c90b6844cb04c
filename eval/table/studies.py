"""The two side tables: the likelihood bound, and an ablation at equal training time."""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from ctrlgen import DiffusionLM
from ctrlgen.eval.metrics import distinct_ngrams
from ctrlgen.eval.table import likelihood
from ctrlgen.eval.table.rows import Models
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.locate import weights_digest
from ctrlgen.models.paper import PaperConfig
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

BOUND_TEXTS = 1000
PLAIN: dict[str, Any] = {
    "decoder": "diffusion",
    "steps": 50,
    "stop": 0.0,
    "temperature": 0.0,
    "noise": 1.0,
    "variety": 0.0,
    "repair": 0,
    "best_of": 1,
    "pin_end": False,
}


class Variant(BaseModel):
    steps: int
    perplexity: float
    distinct: float
    length: float
    texts: list[str]


class Studies(BaseModel):
    likelihood: dict[str, float] = {}  # nats a token, by model
    ablation: dict[str, Variant] = {}
    ablation_minutes: float = 0.0

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / "generations" / "studies.json"
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        dump = self.model_dump_json(indent=1) + "\n"
        write_atomically({folder / "generations" / "studies.json": dump})


def study_likelihood(models: Models, studies: Studies) -> None:
    bundle, dev = models.lm("").bundle, models.benchmark.corpus()[1]
    texts = [t for t in dev[:: len(dev) // BOUND_TEXTS + 1] if len(t) <= bundle.max_length]
    studies.likelihood = {
        f"Diffusion-LM {weights_digest(models.model)} (bound)": likelihood.bound(bundle, texts),
        "Left-to-right (exact)": likelihood.exact(
            models.trainer.lm, models.trainer.canvases(texts)
        ),
    }


def study_ablation(models: Models, studies: Studies) -> None:
    benchmark = models.benchmark
    train, dev = benchmark.corpus()
    studies.ablation, studies.ablation_minutes = {}, benchmark.ablation_minutes
    for name, recipe in _variants(benchmark.ablation_minutes, max(map(len, train)) + 2):
        print(f"ablation: {name}", file=sys.stderr)
        digest = hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]
        checkpoint = models.cache / "ablation" / f"{digest}.pt"
        lm = DiffusionLM(train_denoiser(train, dev[::10], recipe, checkpoint))
        clampings = {name: True} | ({"… not clamped": False} if not studies.ablation else {})
        for label, clamp in clampings.items():
            samples = lm.generate(n=64, seed=0, clamp=clamp, **PLAIN)
            texts = [sample.tokens for sample in samples]
            studies.ablation[label] = Variant(
                steps=lm.bundle.history.step,
                perplexity=benchmark.teacher().perplexity(sample.text for sample in samples),
                distinct=distinct_ngrams(texts),
                length=sum(map(len, texts)) / len(texts),
                texts=[sample.text for sample in samples],
            )


def _variants(minutes: float, slots: int) -> Iterator[tuple[str, Recipe]]:
    """The first is the reference, and each of the others changes one thing."""
    shape: dict[str, Any] = {"trunk": TrunkConfig(hidden=128, layers=3, heads=4)}
    shape["slots"] = min(slots, 64)
    training = TrainConfig(steps=10**9, minutes=minutes, batch_tokens=1024, validate_every=10**9)

    def small(**change: Any) -> Recipe:
        return Recipe(denoiser=SmallConfig(**shape, **change), training=training)

    def paper(**change: Any) -> Recipe:
        slower = training.model_copy(update={"adam_rate": 1e-3})
        return Recipe(denoiser=PaperConfig(**shape, dropout=0, **change), training=slower)

    yield "small recipe: cross-entropy, sqrt, 16 learned dimensions", small()
    yield "cosine schedule", small(schedule="cosine")
    yield "linear schedule", small(schedule="linear")
    yield "fixed random embeddings", small().model_copy(update={"table_steps": 0})
    yield "8 dimensions", small(dim=8)
    yield "64 dimensions", small(dim=64)
    yield "paper recipe: regression on x0", paper()
    yield "paper recipe: regression on the noise", paper(predicts="noise")


STUDIES = {"likelihood": study_likelihood, "ablation": study_ablation}
