"""The published model, at reduced size."""

import pytest
import torch
import toy
from conftest import DEVICE

from ctrlgen import DiffusionLM, InputError
from ctrlgen.models.paper import PaperConfig, PaperDenoiser
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import Canvases
from ctrlgen.training.denoising import PaperTask
from ctrlgen.training.recipe import PAPER, Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

PARAMETRISATIONS = ["x0", "noise", "mean"]


def reduced(predicts="x0"):
    trunk = TrunkConfig(hidden=48, layers=2, heads=4)
    return PaperConfig(slots=10, dim=8, trunk=trunk, predicts=predicts, dropout=0)


def fit(predicts, steps):
    training = TrainConfig(
        steps=steps, batch_tokens=400, adam_rate=0.006, validate_every=steps // 15
    )
    recipe = Recipe(denoiser=reduced(predicts), training=training)
    return train_denoiser(toy.corpus(2000), toy.corpus(20, seed=1), recipe, progress=False)


@pytest.fixture(scope="module")
def paper_lm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    fit("x0", 1800).save(folder)
    return DiffusionLM.from_pretrained(folder, DEVICE)


def test_the_full_recipe_is_bert_base():
    with torch.device("meta"):
        encoder = PaperDenoiser(PAPER.denoiser, 821).bert.encoder
    assert sum(parameter.numel() for parameter in encoder.parameters()) == 85_054_464


@pytest.mark.parametrize("predicts", PARAMETRISATIONS)
def test_a_perfect_output_gives_x0_back(predicts):
    torch.manual_seed(0)
    denoiser = PaperDenoiser(reduced(predicts), 10)
    x_0, noise = torch.randn(2, 3, 10, 8)
    t = torch.tensor([[1], [400], [1500]])
    x_t = denoiser.schedule.diffuse(x_0, t, noise)
    output = denoiser.target(x_0, x_t, t, noise)
    assert torch.allclose(denoiser.to_x_0(output, x_t, t), x_0, atol=2e-3)


def test_all_three_loss_terms_reach_the_embeddings():
    sentences = toy.corpus(8)
    canvases = Canvases(sentences, Vocabulary.build(sentences, 1), 10)
    denoiser = PaperDenoiser(reduced(), len(canvases.vocabulary))
    terms = PaperTask(denoiser, canvases, canvases).terms(canvases.ids, torch.full((8, 1), 700))
    assert list(terms) == ["regression", "rounding", "anchor"]
    for term in terms.values():
        assert torch.autograd.grad(term, denoiser.table, retain_graph=True)[0].abs().sum() > 0


@pytest.mark.parametrize("predicts", ["noise", "mean"])
def test_the_other_parametrisations_learn(predicts):
    curve = fit(predicts, 150).history.curve
    assert curve[-1].validation_loss < curve[0].validation_loss / 2


def test_it_learns_the_toy_grammar_and_obeys_a_length(paper_lm):
    samples = paper_lm.generate(n=30, seed=0, preset="paper")
    assert toy.share(toy.grammatical(s.tokens) for s in samples) >= 0.5
    samples = paper_lm.generate("length=7", n=10, seed=0, preset="paper")
    assert toy.share(s.satisfied for s in samples) >= 0.8


def test_it_runs_under_the_default_preset_but_refuses_repair(paper_lm):
    assert len(paper_lm.generate("length=6", seed=0)[0].tokens) == 6
    with pytest.raises(InputError, match="cannot rewrite, repair"):
        paper_lm.generate(repair=1)
    with pytest.raises(InputError, match="cannot rewrite"):
        paper_lm.generate("rewrite=the cat sleeps.")
    with pytest.raises(InputError, match="cannot score"):
        paper_lm.score("the cat sleeps.")


def test_exact_controls_hold_under_it_too(paper_lm):
    (sample,) = paper_lm.generate(["words=5", "include=Yak"], seed=0, steps=8)
    assert sample.satisfied and "Yak" in sample.text
