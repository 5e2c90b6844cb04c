"""Files that released versions saved still open, and mean what they meant.

`python tests/test_formats.py VERSION RECIPE...` adds today's to `formats/`. Those already there
never change.
"""

import shutil
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path

import pytest
import tiny
import torch
import toy
from safetensors.torch import load_file, save_file

from ctrlgen import Bundle
from ctrlgen.bundle import FORMAT_VERSION
from ctrlgen.models.adapted import AdaptedConfig
from ctrlgen.models.backbone import Backbone
from ctrlgen.models.denoiser import Latents
from ctrlgen.models.paper import PaperConfig
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

FORMATS = Path(__file__).parent / "formats"
TEXT = toy.corpus(100), toy.corpus(10, seed=1)
TRUNK = TrunkConfig(hidden=8, layers=1, heads=2)
TRAINING = TrainConfig(steps=40, batch_tokens=256, warmup_steps=2, average_steps=2, adam_rate=0.02)
SAVED_STEP = 30
RECIPES = {
    "small": partial(SmallConfig, trunk=TRUNK),
    "paper": partial(PaperConfig, trunk=TRUNK),
    "adapted": partial(AdaptedConfig, backbone=Backbone(name="backbone"), rank=2),  # beside it
}
each_saved = pytest.mark.parametrize(
    "saved", sorted(FORMATS.glob("*/*/")), ids=lambda path: f"{path.parent.name}-{path.name}"
)


def train(recipe, checkpoint, until):
    recipe = Recipe(denoiser=RECIPES[recipe](slots=12, dim=4), training=TRAINING)
    return train_denoiser(
        *TEXT, recipe, checkpoint, stop=lambda history: history.step >= until, progress=False
    )


@torch.no_grad()
def outputs(bundle):
    """What each of its networks makes of one canvas."""
    t = torch.full((1, 12), 500)
    latents = Latents(torch.arange(48.0).sin().view(1, 12, 4), t, t > 0)
    networks = {name: toy.CLASSIFIERS[name][0].load(bundle, name) for name in bundle.classifiers}
    found = {name: network(latents).contiguous() for name, network in networks.items()}
    return found | {"denoiser": bundle.denoiser(latents).logits}


def test_a_bundle_and_a_checkpoint_of_each_recipe_are_kept():
    assert {path.parent.name for path in FORMATS.glob("*/*/checkpoint.pt")} == set(RECIPES)
    assert {path.name for path in FORMATS.glob("*/")} == {*map(str, range(1, FORMAT_VERSION + 1))}


@each_saved
def test_a_released_bundle_gives_the_outputs_that_it_gave(saved, monkeypatch):
    monkeypatch.chdir(saved)
    bundle = Bundle.load(saved / "bundle")
    assert bundle.history.step == SAVED_STEP
    assert set(bundle.vocabulary.words) >= {"the", "cat", "sleeps"}
    expected = load_file(saved / "outputs.safetensors")
    torch.testing.assert_close(outputs(bundle), expected, rtol=1e-3, atol=1e-3)


@each_saved
def test_a_released_checkpoint_resumes_where_it_stopped(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(saved)
    checkpoint = Path(shutil.copy(saved / "checkpoint.pt", tmp_path))
    taken_up = train(saved.name, checkpoint, until=0)
    assert taken_up.history.step == SAVED_STEP
    taken_up.denoiser.cpu()
    expected = load_file(saved / "outputs.safetensors")["denoiser"]
    torch.testing.assert_close(outputs(taken_up)["denoiser"], expected, rtol=1e-3, atol=1e-3)
    assert train(saved.name, checkpoint, until=TRAINING.steps).history.step == TRAINING.steps


def save_todays(saved):
    recipe, classifiers = saved.name, list(toy.CLASSIFIERS)
    saved.mkdir(parents=True)
    if recipe == "adapted":
        tiny.save_backbone(saved / "backbone", hidden=8, layers=1)
        classifiers = ["pos"]  # each has a table of word endings, of 400 kB
    with chdir(saved), tiny.few_words():
        bundle = train(recipe, saved / "checkpoint.pt", until=SAVED_STEP)
        toy.add_classifiers(bundle, TEXT, TRAINING, TRUNK, classifiers)
    bundle.save(saved / "bundle")
    save_file(outputs(bundle), saved / "outputs.safetensors")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        save_todays(FORMATS.absolute() / sys.argv[1] / name)
