"""Small denoisers, each trained for the same time with one choice of the recipe changed."""

from typing import Any

from ctrlgen.eval.figures import Style
from ctrlgen.eval.harness.cache import digest
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.methods.sampler import prepared
from ctrlgen.models.paper import PaperConfig
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

MINUTES = 4.0
TRUNK = TrunkConfig(hidden=128, layers=3, heads=4)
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


def _small(**change: Any) -> Recipe:
    training = TrainConfig(steps=10**9, batch_tokens=1024, validate_every=10**9)
    return Recipe(denoiser=SmallConfig(trunk=TRUNK, **change), training=training)


def _paper(**change: Any) -> Recipe:
    slower = _small().training.model_copy(update={"adam_rate": 1e-3})
    return Recipe(denoiser=PaperConfig(trunk=TRUNK, dropout=0, **change), training=slower)


def _trained(name: str, label: str, recipe: Recipe, clamp: bool = True) -> Method:
    def prepare(task: Task, options: Options) -> Prepared:
        training = recipe.training.model_copy(update={"minutes": MINUTES})
        timed = recipe.model_copy(update={"training": training})
        folder, (train, dev) = options.runs / "recipes" / digest(timed), task.corpus
        bundle = train_denoiser(train(), dev()[::10], timed, folder.with_suffix(".pt"))
        bundle.save(folder, overwrite=True)
        steps = {"Training steps": (bundle.history.step, Style("cost", digits=0))}
        return prepared(str(folder), clamp=clamp, **PLAIN)._replace(weights="", reported=steps)

    return Method(f"ablation.{name}", label, prepare)


METHODS = (
    _trained("small", "small recipe: cross-entropy, sqrt, 16 learned dimensions", _small()),
    _trained("unclamped", "… not clamped", _small(), clamp=False),
    _trained("cosine", "cosine schedule", _small(schedule="cosine")),
    _trained("linear", "linear schedule", _small(schedule="linear")),
    _trained("fixed", "fixed random embeddings", _small().model_copy(update={"table_steps": 0})),
    _trained("narrow", "8 dimensions", _small(dim=8)),
    _trained("wide", "64 dimensions", _small(dim=64)),
    _trained("x0", "paper recipe: regression on x0", _paper()),
    _trained("noise", "paper recipe: regression on the noise", _paper(predicts="noise")),
)
