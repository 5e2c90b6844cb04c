"""What the recipes have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ctrlgen import Bundle
from ctrlgen.bundle import CLASSIFIERS, read_classifiers
from ctrlgen.classifiers.training import Examples
from ctrlgen.controls.teaching import teach, trainable_control
from ctrlgen.files.atomic import write_atomically
from ctrlgen.models.history import History
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.text.terminal import print_note
from ctrlgen.training.card import model_card
from ctrlgen.training.recipe import Recipe
from ctrlgen.training.task import TrainConfig

CLASSIFIER = TrainConfig(steps=2000, batch_tokens=2048, validate_every=1000)


class Build(NamedTuple):
    """Where one step of a build reads and writes."""

    runs: Path  # checkpoints
    models: Path  # a folder for each bundle
    start: str | None  # an unfinished bundle to continue from, if there is no checkpoint
    stop_at: int | None  # a step at which to write the denoiser as it is

    def start_bundle(self) -> Bundle | None:
        return Bundle.load(self.start) if self.start else None

    def stop(self, history: History) -> bool:
        return self.stop_at is not None and history.step >= self.stop_at

    def save(self, model: str, bundle: Bundle, recipe: Recipe) -> None:
        """Write a denoiser and its card. Classifiers that are there stay, if they still fit it."""
        about = (Path(__file__).parent / "cards" / f"{model}.md").read_text("utf-8").strip()
        bundle.card = model_card(model, about, bundle, recipe)
        present = read_classifiers(self.models / model)
        bundle.adopt_classifiers(present)
        bundle.save(self.models / model, overwrite=True)
        if stale := sorted(present.keys() - bundle.classifiers.keys()):
            print_note(
                f"These classifiers no longer fit {model}; train them again: {', '.join(stale)}."
            )

    def teach(
        self,
        model: str,
        control: str,
        parts: Sequence[Examples[Any]],
        by: str,
        training: TrainConfig = CLASSIFIER,
        trunk: TrunkConfig | None = None,
    ) -> None:
        """Add a classifier to a bundle, from training and held-out examples."""
        bundle, checkpoint = Bundle.load(self.models / model), self.runs / f"{model}-{control}.pt"
        train, held_out = parts
        print(
            teach(
                bundle, control, train, held_out, training, by, trunk=trunk, checkpoint=checkpoint
            )
        )
        # Nothing else: a newer denoiser may have been saved meanwhile.
        name = trainable_control(control).classifier
        file = self.models / model / CLASSIFIERS.replace("*", name)
        write_atomically({file: bundle.classifiers[name].to_bytes()})
