"""The whole sampler, on a tiny model that has learnt the toy grammar."""

import numpy as np
import pytest
import torch
import toy
from toy import share

from ctrlgen import Control, InputError
from ctrlgen.controls import Length, Pos
from ctrlgen.eval.bench.timing import counted
from ctrlgen.sampling import batch
from ctrlgen.sampling.score import REPEAT, fluency
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, START

GUIDANCE_ONLY = {"guidance_slack": 0, "hints": False, "pin_end": False, "repair": 0, "best_of": 1}
RARE_TAGS = ["NUM", "ADJ", "NOUN", "ADP", "NOUN", "VERB", "PUNCT"]


def texts(samples):
    return [sample.text for sample in samples]


def canvas(lm, text):
    ids = torch.tensor([[START, *lm.bundle.vocabulary.encode(text.split()), END]])
    ids = ids.to(lm.bundle.device)
    return ids, torch.ones_like(ids, dtype=torch.bool)


def test_a_tiny_model_learns_the_grammar(lm):
    samples = lm.generate(n=60, seed=0)
    assert share(toy.grammatical(s.tokens) for s in samples) >= 0.9
    assert len(set(texts(samples))) >= 35
    assert all(tokenize(s.text) == s.tokens for s in samples)
    corpus_mean = np.mean([len(tokens) for tokens in toy.corpus(400)])
    assert np.mean([len(s.tokens) for s in samples]) == pytest.approx(corpus_mean, rel=0.1)


def test_unmasking_gives_varied_texts_of_one_length(e2e):
    samples = e2e.generate("length=14", 16, 0, decoder="reveal", best_of=1, repair=0)
    assert len(set(texts(samples))) >= 15


def test_it_obeys_tags_and_stays_grammatical(lm):
    samples = lm.generate(Pos(RARE_TAGS), n=30, seed=0)
    assert share(toy.tags(s.tokens) == RARE_TAGS and s.satisfied for s in samples) >= 0.9
    assert share(toy.grammatical(s.tokens) for s in samples) >= 0.9


def test_the_gradient_alone_does_the_steering(lm):
    def success(**settings):
        samples = lm.generate(Pos("NUM ADJ ..."), n=40, seed=0, **GUIDANCE_ONLY, **settings)
        return share(toy.tags(s.tokens)[:2] == ["NUM", "ADJ"] for s in samples)

    assert success() >= 0.9
    assert success(guidance_steps=0) <= 0.4


def test_a_miss_is_reported_as_a_miss(lm):
    samples = lm.generate(Pos("NUM ADJ ..."), n=120, seed=0, guidance_steps=0, **GUIDANCE_ONLY)
    truth = [toy.tags(s.tokens)[:2] == ["NUM", "ADJ"] for s in samples]
    assert [s.satisfied for s in samples] == truth
    assert set(truth) == {True, False}


@pytest.mark.parametrize(("length", "allowed"), [(Length(7), {7}), (Length(5, 6), {5, 6})])
def test_the_default_length_is_exact(lm, length, allowed):
    assert {len(s.tokens) for s in lm.generate(length, n=20, seed=0)} == allowed


def test_the_papers_length_objective_steers_without_a_pin(lm):
    def success(**settings):
        samples = lm.generate(Length(8), n=20, seed=0, preset="paper", steps=60, **settings)
        return share(len(s.tokens) == 8 for s in samples)

    assert success() >= 0.8
    assert success(guidance_steps=0) <= 0.4


def test_repair_mends_rough_drafts(lm):
    rough = {"decoder": "reveal", "temperature": 0.7, "tolerance": 3, "steps": 1, "best_of": 1}
    before = share(toy.grammatical(s.tokens) for s in lm.generate(n=40, seed=0, repair=0, **rough))
    after = share(toy.grammatical(s.tokens) for s in lm.generate(n=40, seed=0, repair=4, **rough))
    assert after >= max(0.8, before + 0.2)


@pytest.mark.parametrize(
    ("broken", "template", "lengths"),
    [
        ("the cat sleeps sleeps sleeps.", "the cat sleeps ___", {4, 5}),
        ("the cat at sleeps.", "the cat at ___.", {6, 7}),
    ],
    ids=["deletes", "inserts"],
)
def test_repair_changes_a_texts_length_to_mend_it(lm, broken, template, lengths):
    class Draft(Control):
        def propose(self, count, seed):
            return [broken]

    request, settings = [f"infill={template}", Draft()], {"edits": 4, "tolerance": 0}
    assert texts(lm.generate(request, seed=0, repair=0, **settings)) == [broken]
    mended = [s.tokens for s in lm.generate(request, n=6, seed=0, repair=4, **settings)]
    assert share(toy.grammatical(tokens) and len(tokens) in lengths for tokens in mended) >= 0.8


def test_one_plain_draft_makes_only_its_own_steps(lm):
    (sample,) = lm.generate(Pos(RARE_TAGS), seed=0, steps=5, repair=0, best_of=1)
    assert sample.evaluations.denoiser == 5


def test_a_sample_depends_on_its_seed_and_index_not_its_batch(lm, monkeypatch):
    control = Pos("DET ADJ ...")
    together = texts(lm.generate(control, n=5, seed=3))
    assert texts(lm.generate(control, n=1, seed=3)) == together[:1]
    assert texts(lm.stream([control, "pos=NUM,..."], n=5, seed=3))[:5] == together
    assert texts(lm.generate(control, n=5, seed=4)) != together
    monkeypatch.setattr(batch, "BATCH_SLOTS", 16)
    assert texts(lm.generate(control, n=5, seed=3)) == together


@pytest.mark.parametrize("decoder", ["diffusion", "reveal"])
def test_nor_on_its_neighbours_new_words_and_constraints(lm, decoder):
    requests = [
        ["include=Axolotl", "length=6"],
        ["include=Quokka", "length=6"],
        ["words=5", "pos=NUM,..."],
        ["keywords=dog", "pos=DET,..."],
        ["rewrite=the yak sings.", "exclude=sings"],
        ["length=6"],
    ]
    settings = {"seed": 1, "decoder": decoder, "steps": 4, "best_of": 2, "repair": 1}
    together = [*lm.stream(requests, n=2, **settings)]
    assert together[::2] == [next(lm.stream({i: r}, **settings)) for i, r in enumerate(requests)]
    assert "Axolotl" not in lm.bundle.vocabulary


def test_different_targets_share_a_batch_and_a_classifier_call(lm):
    requests = ["pos=NUM,*,*,*,*", "pos=DET,*,*,*,*"]
    with counted() as calls:
        first, second = lm.stream(requests, seed=0, guidance_slack=0, best_of=1, repair=0)
    assert (toy.TAG[first.tokens[0]], toy.TAG[second.tokens[0]]) == ("NUM", "DET")
    assert vars(first.evaluations) == vars(second.evaluations) == calls


def test_a_text_that_already_complies_is_left_alone(lm):
    pinned = {"controls": "length=6", "n": 20, "seed": 0, "best_of": 1, "repair": 0}
    pinned |= {"constraints": False}
    unguided = texts(lm.generate(guidance_steps=0, **pinned))
    assert texts(lm.generate(guidance_slack=1.5, **pinned)) == unguided
    assert texts(lm.generate(guidance_slack=0, **pinned)) != unguided


def test_a_sample_is_charged_only_for_its_own_guidance(lm):
    options = {"seed": 0, "guidance_slack": 1.5, "hints": False, "best_of": 1, "repair": 0}
    with counted() as calls:
        (alone,) = lm.stream(["pos=DET,*,*,*,*"], **options)
    easy, hard = lm.stream(["pos=DET,*,*,*,*", "pos=NUM,ADJ,*,*,*"], **options)
    assert vars(alone.evaluations) == vars(easy.evaluations) == calls
    assert hard.evaluations.classifier > easy.evaluations.classifier


def test_fluency_finds_the_broken_agreement(lm):
    sound, broken = (
        fluency([lm.bundle], *canvas(lm, f"two old cats {verb} often ."))[0]
        for verb in ("sleep", "sleeps")
    )
    assert (broken - sound).argmin() == 4 and broken.sum() < sound.sum()


def test_a_repeat_pays_its_price_in_any_letter_case(adapted, monkeypatch):
    (priced,) = adapted.score(["the Magic magic sleeps."])
    monkeypatch.setattr("ctrlgen.sampling.score.REPEAT", 0)
    (free,) = adapted.score(["the Magic magic sleeps."])
    assert free.fluency - priced.fluency == pytest.approx(REPEAT / 6, abs=1e-4)


def test_hinted_slots_are_unmasked_first(lm):
    steps, plain = [], {"decoder": "reveal", "best_of": 1, "repair": 0}
    lm.generate("pos=*,*,NOUN,*,*,*", n=4, seed=0, on_step=steps.append, **plain)
    settled = [[i for i, level in enumerate(step.noise[:6]) if level < 0.5] for step in steps]
    assert [slots for slots in settled if len(slots) == 1] == [[2]] * 4


def test_a_sound_first_draft_is_kept_and_a_tolerance_of_zero_uses_everything(lm):
    settings = {"seed": 0, "decoder": "diffusion", "steps": 10, "best_of": 4, "repair": 2}
    (easy,) = lm.generate("length=5", tolerance=1e3, **settings)
    steps = []
    (full,) = lm.generate("length=5", tolerance=0, on_step=steps.append, **settings)
    assert (easy.candidate, easy.evaluations.denoiser) == (0, 10 + 1)
    assert full.evaluations.denoiser >= 10 + 1 + 2  # each round unmasks at least one word
    assert {step.candidate for step in steps if step.stage == "draft"} == {0, 1, 2, 3}


def test_counts_equal_the_hooks_over_several_waves_and_widths(lm):
    with counted() as calls:
        (sample,) = lm.generate("semantic=place:home", seed=0, steps=4, best_of=8, tolerance=0.001)
    assert vars(sample.evaluations) == calls and calls["denoiser"] > 4 * 5


def test_an_explicit_canvas_bounds_the_text(lm):
    assert max(len(s.tokens) for s in lm.generate(n=20, seed=0, canvas=6)) <= 5


def test_unclamped_sampling_works(lm):
    samples = lm.generate(n=20, seed=0, decoder="diffusion", clamp=False, repair=0, best_of=1)
    assert share(toy.grammatical(s.tokens) for s in samples) >= 0.7


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"n": 0}, "n must be"),
        ({"seed": -1}, "seed must be"),
        ({"temprature": 1}, "Did you mean temperature"),
        ({"temperature": float("nan")}, "temperature"),
        ({"preset": "papr"}, "Did you mean paper"),
        ({"controls": 20}, "not a control"),
        ({"controls": "length=9", "canvas": 6}, "a canvas of 6 holds at most 5"),
        ({"canvas": 99}, "too wide"),
    ],
)
def test_bad_arguments_are_named(lm, arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        lm.generate(**arguments)


def test_required_words_are_placed_one_by_one_and_a_template_at_once(lm):
    plain = {"seed": 0, "steps": 1, "best_of": 1, "repair": 0, "decoder": "reveal"}
    (listed,) = lm.generate(["keywords=dog,cat,sleep", "length=9"], **plain)
    (given,) = lm.generate(["infill=two ___ sleep ___ often."], **plain)
    assert (listed.evaluations.denoiser, given.evaluations.denoiser) == (3 + 1, 1 + 1)
