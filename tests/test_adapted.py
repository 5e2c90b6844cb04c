"""The adapted recipe, on a tiny random backbone."""

import os

import pytest
import tiny
import torch
import toy
from safetensors.torch import load_file
from toy import share
from transformers import RobertaForMaskedLM

from ctrlgen import Bundle, DiffusionLM
from ctrlgen.classifiers.tagger import Tagger
from ctrlgen.models.backbone import Backbone
from ctrlgen.models.denoiser import Latents
from ctrlgen.models.merged import Linear
from ctrlgen.text.vocabulary import END, PAD, START
from ctrlgen.training import loop
from ctrlgen.training.recipe import train_denoiser


def noisy_text(bundle, t=1200):
    """Two rows of different widths, with every other word noised."""
    rows = ["the red cat at home sleeps .", "two dogs sing ."]
    ids = [[START, *bundle.vocabulary.encode(row.split()), END] for row in rows]
    ids = torch.tensor([row + [PAD] * (9 - len(row)) for row in ids], device=bundle.device)
    t = (ids > END) * (torch.arange(9).to(ids) % 2) * t
    x_0 = bundle.denoiser.embed(ids)
    noise = torch.randn(x_0.shape, generator=torch.Generator().manual_seed(0))
    return Latents(bundle.denoiser.schedule.diffuse(x_0, t, noise.to(x_0)), t, ids != PAD)


def test_it_learns_the_grammar(backbone):
    """The shared model stops at 500 steps, before it has learnt to make a verb agree."""
    bundle = train_denoiser(*tiny.TEXT, tiny.recipe(backbone, 1000), progress=False)
    samples = DiffusionLM(bundle).generate(n=100, seed=0)
    assert share(toy.grammatical(sample.tokens) for sample in samples) >= 0.7


def test_a_killed_run_resumes_as_if_unbroken(backbone, tmp_path, monkeypatch, capsys):
    def run(name):
        recipe = tiny.recipe(backbone, 6, validate_every=3)
        return train_denoiser(*tiny.TEXT, recipe, tmp_path / name, save_every=0)

    unbroken, update, steps = run("unbroken.pt"), loop._update, []
    assert "step 3: train" in capsys.readouterr().err

    def dying_update(state, *args):
        steps.append(state.history.step)
        if len(steps) == 5:
            raise KeyboardInterrupt
        update(state, *args)

    monkeypatch.setattr(loop, "_update", dying_update)
    with pytest.raises(KeyboardInterrupt):
        run("killed.pt")
    resumed = run("killed.pt")
    assert steps == [0, 1, 2, 3, 4, 4, 5]
    states = (bundle.denoiser.state_dict() for bundle in (unbroken, resumed))
    torch.testing.assert_close(*states, rtol=0, atol=0)


def test_it_is_saved_without_its_backbone_and_loads_the_same(backbone, tmp_path):
    trained = train_denoiser(*tiny.TEXT, tiny.recipe(backbone, 3), progress=False)
    trained.save(tmp_path)
    loaded = Bundle.load(tmp_path, trained.device)
    saved = [name for name in load_file(tmp_path / "denoiser.safetensors") if "backbone" in name]
    assert saved and all("lora_" in name or "norm" in name.lower() for name in saved)
    assert loaded.denoiser.fingerprint() == trained.denoiser.fingerprint()
    logits = (bundle.denoiser.predict(noisy_text(bundle)).logits for bundle in (trained, loaded))
    torch.testing.assert_close(*logits, rtol=0, atol=0)


def test_int8_products_do_not_overflow_at_the_ends_of_their_range():
    x = torch.tensor([[1.0], [-1.0]]).expand(2, 64)
    layer = Linear(lambda: torch.ones(16, 64), torch.zeros(16), int8=True)
    exact = layer(x)
    layer.quantise(layer.calibration)
    torch.testing.assert_close(layer(x), exact)


@torch.no_grad()
@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_the_merged_backbone_agrees_with_the_plain_one(adapted_folder, int8, tolerance):
    bundle = Bundle.load(adapted_folder)
    latents = noisy_text(bundle, t=1900)
    plain = bundle.denoiser.predict(latents).logits.softmax(-1)
    bundle.denoiser.prepare_to_sample(int8)
    merged = bundle.denoiser.predict(latents).logits.softmax(-1)
    assert bool(bundle.denoiser.merged.dense.multiply) == int8
    torch.testing.assert_close(merged, plain, rtol=0, atol=tolerance)
    alone = bundle.denoiser.predict(latents.select([0])).logits.softmax(-1)
    torch.testing.assert_close(alone, merged[: len(alone)], rtol=0, atol=1e-4)


@torch.no_grad()
def test_masked_slots_that_share_their_hints_are_read_as_each_would_be(adapted_folder):
    denoiser = (bundle := Bundle.load(adapted_folder)).denoiser
    text = noisy_text(bundle, t=denoiser.schedule.steps)
    masked, faint = (
        text._replace(x=text.x.masked_fill(text.noisy[..., None], x)) for x in (0, 1e-9)
    )
    kinds = 3 * torch.randn(3, len(denoiser.table), generator=torch.Generator().manual_seed(0))
    denoiser.prepare_to_sample(int8=False)
    for hints in (kinds[[2, 0, 2, 0, 0, 0]], kinds[[0, 1, 2, 2, 1, 0]]):  # then some are recalled
        shared, each = (denoiser.predict(latents, hints).logits for latents in (masked, faint))
        torch.testing.assert_close(shared, each, rtol=0, atol=1e-4)


def test_the_backbone_agrees_with_that_of_transformers_and_so_does_its_gradient(tmp_path):
    tiny.save_backbone(tmp_path)
    theirs = RobertaForMaskedLM.from_pretrained(tmp_path).eval()
    ours, _ = Backbone(name=str(tmp_path)).load(rank=2, dim=8)
    inputs = torch.randn(2, 7, 32, requires_grad=True)
    mask = torch.arange(7) < torch.tensor([[7], [4]])
    h = theirs.roberta(inputs_embeds=inputs, attention_mask=mask).last_hidden_state[mask]
    expected = theirs.lm_head.layer_norm(torch.nn.functional.gelu(theirs.lm_head.dense(h)))
    found = ours.encoder()(inputs, mask, mask)
    torch.testing.assert_close(found, expected)
    gradients = (torch.autograd.grad(y[:, 0].sum(), inputs) for y in (found, expected))
    torch.testing.assert_close(*gradients)


def test_new_words_are_read_each_as_itself(adapted):
    yak, emu = adapted.score(["the yak sings .", "the emu sings ."])
    assert "yak" not in adapted.bundle.vocabulary and "emu" not in adapted.bundle.vocabulary
    assert yak.token_fluency[2] != emu.token_fluency[2]
    alone, among = (adapted.bundle.for_request(words) for words in (["yak"], ["emu", "yak"]))
    torch.testing.assert_close(alone.denoiser.table[-1], among.denoiser.table[-1])


def test_a_new_word_is_written_for_its_own_request_alone(adapted):
    usual, size = [*adapted.stream({1: "length=6"}, n=3, seed=0)], len(adapted.bundle.vocabulary)
    samples = [*adapted.stream(["include=Zyxt", "length=6"], n=3, seed=0)]
    assert all("Zyxt" in sample.tokens for sample in samples[:3]) and samples[3:] == usual
    assert len(adapted.bundle.vocabulary) == len(adapted.bundle.denoiser.table) == size


def test_a_classifier_holds_no_row_for_a_word_and_reads_new_ones(adapted):
    bundle = adapted.bundle
    shapes = [t.shape for saved in bundle.classifiers.values() for t in saved.tensors.values()]
    assert shapes and not any(len(bundle.vocabulary) in shape for shape in shapes)
    tagger = Tagger.load(bundle.for_request(["yak"]), "pos")
    lexicon = tagger.by_word("lexicon")
    assert lexicon.shape[1] == len(bundle.vocabulary) + 1
    assert lexicon[:, bundle.vocabulary.encode(["cat"])].argmax() == tagger.index["NOUN"]


@pytest.mark.parametrize(
    ("specs", "holds"),
    [
        (["length=7"], lambda tokens: len(tokens) == 7),
        (["pos=NUM,ADJ,..."], lambda tokens: toy.tags(tokens[:2]) == ["NUM", "ADJ"]),
        (["span=3,4,PP"], lambda tokens: tokens[2] == "at"),
        (["tree=(S (NP * *) (VP * *) *)"], lambda tokens: toy.tags(tokens)[2] == "VERB"),
        (["infill=two ___ sing ."], lambda tokens: tokens[0] == "two" and tokens[-2] == "sing"),
        (["include=shy", "exclude=the"], lambda tokens: "shy" in tokens and "the" not in tokens),
        (["pos=NUM,...", "length=6"], lambda t: len(t) == 6 and toy.TAG[t[0]] == "NUM"),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else "",
)
def test_the_papers_controls_steer_it(adapted, specs, holds):
    assert share(holds(sample.tokens) for sample in adapted.generate(specs, n=4, seed=0)) >= 0.75


def test_it_can_be_taught_semantic(adapted_folder):
    bundle, parts = Bundle.load(adapted_folder), (toy.corpus(200), toy.corpus(10, seed=1))
    with tiny.few_words():
        trunk = Tagger.load(bundle, "pos").config.trunk
        toy.add_classifiers(bundle, parts, tiny.recipe("", 60).training, trunk, ["semantic"])
    samples = DiffusionLM(bundle).generate("semantic=place:school", n=4, seed=0)
    assert share("school" in sample.tokens for sample in samples) >= 0.75


@pytest.mark.parametrize("settings", [{"preset": "paper", "steps": 8}, {"block_size": 3}])
def test_the_other_ways_of_decoding_run(adapted, settings):
    (sample,) = adapted.generate("pos=NUM,...", seed=0, **settings)
    assert sample.tokens and sample.evaluations.classifier


def test_int8_shrinks_the_kernel_caches_that_the_user_has_not_sized(adapted_folder, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "LRU_CACHE_CAPACITY": "500"})
    os.environ.pop("ONEDNN_PRIMITIVE_CACHE_CAPACITY", None)
    Bundle.load(adapted_folder).denoiser.prepare_to_sample(int8=True)
    assert int(os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"]) < 500
    assert os.environ["LRU_CACHE_CAPACITY"] == "500"
