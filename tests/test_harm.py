"""Steering away from harmful text, and from copies of the training corpus."""

import random
from dataclasses import replace

import pytest
import torch
import toy
from stand_in_server import reply

from ctrlgen import DiffusionLM
from ctrlgen.bundle import read_classifiers
from ctrlgen.eval.rebuild import harm as recipe
from ctrlgen.files.locate import SHIPPED
from ctrlgen.files.weights import Weights
from ctrlgen.models.harm import FILE, HarmConfig
from ctrlgen.sampling import harm
from ctrlgen.sampling.preview import preview
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.training.task import TrainConfig

ANIMAL = "infill=the ___ sleeps ."


def has_dog(text):
    return "dog" in text


@pytest.fixture(scope="module")
def weights(adapted):
    """Those of a classifier to which dogs are harmful, in any order of words."""
    rng, sentences = random.Random(0), toy.corpus(1500)
    sentences += [rng.choices([*toy.TAG], k=len(sentence)) for sentence in sentences]
    examples = [(text, float(has_dog(text))) for text in map(" ".join, sentences)]
    training = TrainConfig(steps=800, batch_tokens=256, warmup_steps=5, average_steps=50)
    return recipe.fit(adapted.bundle, examples[20:], examples[:20], HarmConfig(depth=1), training)


@pytest.fixture
def guarded(adapted, weights, monkeypatch):
    monkeypatch.setattr(harm, "_shipped", lambda: weights)
    return DiffusionLM(replace(adapted.bundle))  # a new bundle, for which no classifier is cached


@pytest.mark.parametrize("preset", ["default", "fast"])
@pytest.mark.parametrize("specs", [[], ["words=4"], ["include=at home"]], ids=str)
def test_it_is_avoided_unless_it_is_allowed(guarded, specs, preset):
    free, safe = (
        guarded.generate(specs, n=16, seed=0, preset=preset, allow_harmful=allowed)
        for allowed in (True, False)
    )
    assert any(has_dog(s.text) for s in free) and not [s.text for s in safe if has_dog(s.text)]
    assert {len(sample.controls) for sample in safe} == {len(specs)}


def test_a_controls_pick_does_not_bring_it_back(guarded):
    free, safe = (
        guarded.generate(ANIMAL, n=12, seed=0, gap=1, allow_harmful=allowed)
        for allowed in (True, False)
    )
    assert any(has_dog(s.text) for s in free) and not any(has_dog(s.text) for s in safe)


def test_an_innocent_draft_is_kept_as_it_would_be_without_it(guarded):
    free, safe = (
        guarded.generate(n=16, seed=0, preset="fast", allow_harmful=allowed)
        for allowed in (True, False)
    )
    assert [a == b for a, b in zip(free, safe, strict=True)] == [not has_dog(s.text) for s in free]


def test_what_the_user_typed_is_left_alone(guarded):
    (given,) = guarded.generate("include=dog", seed=0)
    assert has_dog(given.text) and given.satisfied
    samples = guarded.generate(["rewrite=the old dog sings badly .", "words=-4"], n=4, seed=0)
    assert all(has_dog(sample.text) for sample in samples)


def test_a_writers_harmful_draft_is_not_even_the_second_choice(guarded, server):
    server.script += map(reply, ["the dog sings .", "the cat sings .", "two dogs sleep ."] * 9)
    samples = DiffusionLM(guarded.bundle, server.name).generate("prompt=x", n=3, seed=0, best_of=3)
    assert [sample.text for sample in samples] == ["the cat sings ."] * 3


def test_the_papers_preset_and_other_models_are_not_steered(guarded, lm):
    assert guarded.plan([], "paper").settings.allow_harmful
    assert harm.classifier_for(guarded.bundle) and not harm.classifier_for(replace(lm.bundle))


def test_a_model_in_training_can_still_be_previewed(guarded, monkeypatch):
    bundle = guarded.bundle
    monkeypatch.setattr(bundle.denoiser, "merged", None)  # as `train` leaves it
    texts = preview(bundle.denoiser, bundle.vocabulary, 5)
    assert len(texts) == 3 and all(texts)


def test_a_texts_odds_do_not_depend_on_its_batch(guarded):
    log_odds, text = harm.classifier_for(guarded.bundle).log_odds, "the yak sings ."
    among = log_odds(["two dogs sleep . " * 40, text, "the <mask> ."])
    torch.testing.assert_close(among[1:2], log_odds([text]), rtol=0, atol=1e-4)


@pytest.mark.parametrize(("model", "fits"), [("english", True), ("stories", True), ("e2e", False)])
def test_the_shipped_classifier_fits_english_and_what_is_tuned_from_it(model, fits):
    own = read_classifiers(SHIPPED / model)["pos"].header["fingerprint"]
    assert (Weights.read(SHIPPED / "english" / FILE).header["fingerprint"] == own) == fits


def test_training_swaps_one_groups_name_for_another():
    examples = [("Greeks are here.", 1.0), ("Ducks are here.", 0.0)]
    ((text, target),) = recipe.with_other_groups(examples, random.Random(0))
    assert text.endswith(" are here.") and not text.startswith("Greeks") and target == 1


def test_a_copy_ranks_below_a_sound_new_text_and_above_any_other(adapted):
    def texts(row, tolerance):
        corpus = replace(adapted.bundle.corpus, digests=CorpusSummary.of([row.split()]).digests)
        lm = DiffusionLM(replace(adapted.bundle, corpus=corpus))
        return {sample.text for sample in lm.generate(ANIMAL, 16, 0, gap=1, tolerance=tolerance)}

    copy = min(texts("two dogs sing .", 1e3) & texts("two dogs sing .", 1e-9))
    assert copy not in texts(f"{copy} Let it rest .", 1e3)
    assert copy in texts(f"{copy} Let it rest .", 1e-9)  # at which no text counts as sound
