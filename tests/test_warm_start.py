"""A denoiser that starts from a pretrained encoder, with one narrow word table."""

import pytest
import torch
import toy
from pydantic import ValidationError
from transformers import AutoModel, AutoTokenizer

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.model.small import SmallConfig
from ctrlgen.model.trunk import TrunkConfig
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig


def fit(encoder, steps, hidden=32, rank=28):
    trunk = TrunkConfig(hidden=hidden, layers=1, heads=2)
    recipe = Recipe(
        denoiser=SmallConfig(dim=8, slots=12, trunk=trunk, bert=True, rank=rank),
        training=TrainConfig(steps=80, batch_tokens=256, warmup_steps=5, validate_every=10),
        table_steps=0,
        encoder=encoder,
    )
    parts = toy.corpus(300), toy.corpus(20, seed=1)
    return train_denoiser(*parts, recipe, progress=False, stop=lambda past: past.step >= steps)


@pytest.fixture(scope="module")
def bundle(encoder):
    return fit(encoder, 80)


def test_untrained_it_reads_a_sentence_as_the_encoder_does(encoder):
    bundle, text = fit(encoder, 0), "two shy cats sleep ."
    ids = torch.tensor([[2, *bundle.vocabulary.encode(text.split()), 3]])
    mask, denoiser = torch.ones_like(ids, dtype=torch.bool), bundle.denoiser
    certain = 1e3 * torch.nn.functional.one_hot(ids, len(bundle.vocabulary))
    ours = denoiser.trunk(denoiser.reader(certain, torch.zeros(1, 7, 1), mask), mask)
    pieces = AutoTokenizer.from_pretrained(encoder)(text, return_tensors="pt")
    theirs = AutoModel.from_pretrained(encoder)(**pieces).last_hidden_state
    assert torch.allclose(ours, theirs, atol=0.02)


def test_it_learns_and_reloads(bundle, tmp_path):
    first, *_, last = bundle.history.curve
    assert last.validation_loss < 0.9 * first.validation_loss
    bundle.save(tmp_path)
    lms = DiffusionLM(bundle), DiffusionLM.from_pretrained(tmp_path)
    before, after = (lm.generate("infill=two ___", n=2, seed=0, preset="fast") for lm in lms)
    assert before == after


def test_its_trunk_sees_nothing_beyond_the_canvas(bundle):
    h, mask = torch.randn(1, 8, 32), torch.arange(8)[None] < 5
    trunk = bundle.denoiser.trunk
    assert torch.allclose(trunk(h, mask)[:, :5], trunk(h[:, :5], mask[:, :5]), atol=1e-5)


def test_a_misfit_is_refused(encoder):
    with pytest.raises(CtrlgenError, match="does not fit this denoiser"):
        fit(encoder, 0, hidden=64)
    with pytest.raises(ValidationError, match="rank above its dim"):
        fit(encoder, 0, rank=None)
