"""Controls that only read finished texts: `classifier` and `Where`."""

import json
import math
import re
import shutil

import numpy as np
import pytest
import torch
import toy
from scipy.special import logit
from toy import share
from transformers import AutoTokenizer, BertForSequenceClassification, pipeline

from ctrlgen import InputError, check_control
from ctrlgen.controls import Classifier, Where
from ctrlgen.controls.classifier import TEMPERATURE
from ctrlgen.errors import ControlError

TEXTS = ["the cat sings.", "two old dogs at home sleep.", "the bird sings."]


@pytest.fixture(scope="module")
def judge(encoder, tmp_path_factory):
    """The folder of a tiny classifier, which has learnt whether a text has a cat."""
    folder, tokenizer = tmp_path_factory.mktemp("judge"), AutoTokenizer.from_pretrained(encoder)
    torch.manual_seed(0)
    model = BertForSequenceClassification.from_pretrained(encoder, id2label={0: "other", 1: "CAT"})
    texts = [" ".join(tokens) for tokens in toy.corpus(64)]
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(80):
        model(**batch, labels=torch.tensor([int("cat" in text) for text in texts])).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_a_classifier_gives_its_own_pipelines_odds_with_more_caution(lm, judge):
    control = Classifier(judge, "cat")
    check_control(control, lm)
    control.setup(lm.bundle)
    answers = pipeline("text-classification", str(judge), device="cpu")(TEXTS, top_k=None)
    theirs = [logit(a["score"]) for row in answers for a in row if a["label"] == "CAT"]
    ours = [TEMPERATURE * logit(math.exp(score)) for score in control.score(TEXTS)]
    assert ours == pytest.approx(theirs, rel=0.01)  # in bfloat16


def test_a_classifier_steers_with_no_training(lm, judge):
    samples = lm.generate(f"classifier={judge}:CAT", n=10, seed=0)
    assert share("cat" in sample.text and sample.satisfied for sample in samples) >= 0.9
    assert not samples[0].controls[0].exact


def test_a_labels_absence_is_steered_to_and_hinted_at(lm, judge):
    samples = lm.generate(f"classifier={judge}:not cat", n=30, seed=0)
    assert all(sample.satisfied for sample in samples)
    assert share("cat" not in sample.text for sample in samples) >= 0.9  # the judge can err
    (control := Classifier(judge, "not cat")).setup(lm.bundle)
    hints, (cat, dog) = control.hints(8), lm.bundle.vocabulary.encode(["cat", "dog"])
    assert hints[cat] < hints[dog] <= hints.max() == 0


@pytest.mark.parametrize("place", [0, 100, 200])
def test_all_of_a_long_text_is_judged(lm, judge, tmp_path, place):
    """The tiny classifier learnt on short texts, so its tokenizer is told to keep them short."""
    folder = shutil.copytree(judge, tmp_path / "short")
    AutoTokenizer.from_pretrained(judge, model_max_length=6).save_pretrained(folder)
    clean = ["The dog sings."] * 200
    texts = [" ".join(clean), " ".join([*clean[:place], "The cat sings.", *clean[place:]])]
    for label in ("not cat", "other"):
        assert [s.satisfied for s in lm.score(texts, Classifier(folder, label))] == [True, False]


def test_a_classifier_shows_a_rewrite_where_to_edit(lm, judge):
    """The place is found by leaving each word out, which shows one that stands in the way."""
    request = ["rewrite=two old cats at home sleep.", Classifier(judge, "other")]
    samples = lm.generate(request, n=8, seed=0)
    assert share("cat" not in sample.text and sample.satisfied for sample in samples) >= 0.75
    others = ["two", "old", "at", "home", "sleep"]
    assert share(word in sample.tokens for sample in samples for word in others) >= 0.7


def test_a_classifier_gets_a_rewrite_to_bring_in_the_word_that_it_needs(lm, judge):
    request = ["rewrite=two old dogs at home sleep.", Classifier(judge, "CAT")]
    samples = lm.generate(request, n=8, seed=0)
    assert share(re.fullmatch(r"two .*cats at .*sleep.*", s.text) for s in samples) >= 0.75


def test_an_unknown_label_gets_the_models_own(lm, judge):
    with pytest.raises(InputError, match=r"zebra.*(CAT, other|other, CAT)"):
        lm.plan(Classifier(judge, "zebra"))


def test_what_is_no_classifier_is_refused(lm, encoder, tmp_path):
    faults = {encoder: "no trained head", tmp_path: "cannot load", "~nouser/judge": "cannot load"}
    for model, complaint in faults.items():
        with pytest.raises(InputError, match=complaint):
            lm.plan(Classifier(model, "CAT"))
    with pytest.raises(InputError, match="write MODEL:LABEL"):
        lm.plan("classifier=CAT")


def test_a_models_own_code_is_never_run(lm, judge, tmp_path, monkeypatch):
    folder, proof = shutil.copytree(judge, tmp_path / "custom"), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(proof)!r}, 'w').close()")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    monkeypatch.setattr("builtins.input", lambda *_: "y")  # were transformers to ask
    with pytest.raises(InputError, match="custom code"):
        lm.plan(Classifier(folder, "CAT"))
    assert not proof.exists()


@pytest.mark.parametrize(
    ("function", "exact"),
    [
        (lambda text: "cat" in text, True),
        (lambda text: np.bool_("cat" in text), True),
        (re.compile("cat").search, True),
        (lambda text: 0 if "cat" in text else -5.0, False),
        (lambda text: 0 if "cat" in text else -math.inf, False),
    ],
    ids=["bool", "numpy", "match", "log-probability", "impossible"],
)
def test_any_function_steers(lm, function, exact):
    check_control(Where(function), lm)
    samples = lm.generate(Where(function), n=10, seed=0)
    assert share("cat" in sample.text for sample in samples) >= 0.9
    assert all(s.satisfied == ("cat" in s.text) and s.controls[0].exact == exact for s in samples)


def test_a_function_that_nothing_meets_is_reported_as_missed(lm):
    (sample,) = lm.generate([Where(lambda text: False), "length=5"], seed=0)
    assert [verdict.satisfied for verdict in sample.controls] == [False, True]


def test_a_function_that_raises_is_named(lm):
    with pytest.raises(ControlError, match="where control failed: ValueError"):
        lm.generate(Where(int), seed=0)
