"""A denoiser that starts from a pretrained encoder's word vectors, with one narrow word table."""

import pytest
import torch
import toy
from pydantic import ValidationError
from transformers import AutoModel, AutoTokenizer

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig


def fit(encoder, steps, rank=28):
    trunk = TrunkConfig(hidden=32, layers=1, heads=2)
    recipe = Recipe(
        denoiser=SmallConfig(dim=8, slots=12, trunk=trunk, rank=rank),
        training=TrainConfig(steps=80, batch_tokens=256, warmup_steps=5, validate_every=10),
        table_steps=0,
        encoder=encoder,
    )
    parts = toy.corpus(300), toy.corpus(20, seed=1)
    return train_denoiser(*parts, recipe, progress=False, stop=lambda past: past.step >= steps)


@pytest.fixture(scope="module")
def bundle(encoder):
    return fit(encoder, 80)


def test_untrained_its_words_lie_as_the_encoders_do(encoder):
    bundle, words = fit(encoder, 0), ["two", "shy", "cats", "sleep", "."]
    ours = bundle.denoiser.reader.words[bundle.vocabulary.encode(words)].cpu()
    pieces = AutoTokenizer.from_pretrained(encoder).convert_tokens_to_ids(words)
    theirs = AutoModel.from_pretrained(encoder).get_input_embeddings().weight[pieces]
    distances = torch.stack([torch.pdist(ours), torch.pdist(theirs)])
    assert distances.corrcoef()[0, 1] > 0.98


def test_it_learns_and_reloads(bundle, tmp_path):
    first, *_, last = bundle.history.curve
    assert last.validation_loss < 0.9 * first.validation_loss
    bundle.save(tmp_path)
    lms = DiffusionLM(bundle), DiffusionLM.from_pretrained(tmp_path)
    before, after = (lm.generate("infill=two ___", n=2, seed=0, preset="fast") for lm in lms)
    assert before == after


def test_a_misfit_is_refused(encoder):
    with pytest.raises(CtrlgenError, match="Lower the rank"):
        fit(encoder, 0, rank=64)
    with pytest.raises(ValidationError, match="rank above its dim"):
        fit(encoder, 0, rank=None)
