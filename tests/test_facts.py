"""All these facts and no others."""

import copy
from dataclasses import replace
from pathlib import Path

import pytest
import toy
from toy import share

from ctrlgen import DiffusionLM, InputError, check_control
from ctrlgen.classifiers.wording import REWORDED, Wording
from ctrlgen.controls import Facts, Semantic
from ctrlgen.controls.fields import Fields
from ctrlgen.controls.quoting import each_once
from ctrlgen.eval.benchmarks.slot_errors import errors
from ctrlgen.files.defaults import DefaultModel
from ctrlgen.files.weights import Weights
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.articles import article
from ctrlgen.text.tokens import tokenize

HERON = {"name": "Blue Heron", "eatType": "pub", "food": "Ethiopian", "area": "riverside"}
ROUGH = {"seed": 0, "steps": 6, "best_of": 1, "repair": 0}


def test_it_says_the_facts_and_no_others(e2e):
    samples = e2e.generate(Facts(HERON), n=8, seed=0)
    assert share(s.satisfied and not errors(HERON, s.text, []) for s in samples) >= 0.75
    assert len({sample.text for sample in samples}) >= 3


@pytest.mark.parametrize("name", ["Zoe\u0308’s Bar & Grill", "The Cheap Pub", "Avalon", "The Mill"])
def test_even_a_rough_draft_has_each_open_value_once_as_typed(e2e, name):
    for sample in e2e.generate(Facts({"name": name, "food": "Irish"}), n=3, **ROUGH):
        assert sample.text.count(name) == sample.text.count("Irish") == 1
        assert " a Irish" not in sample.text


@pytest.mark.parametrize("other", ["chars=-60", "length=14", "words=11", "exclude=is,food"])
def test_other_constraints_see_the_printed_value(e2e, other):
    facts = "facts=name[The Hare and Hounds], food[Thai]"
    for sample in e2e.generate([facts, other], n=2, **ROUGH):
        assert "The Hare and Hounds" in sample.text and sample.controls[1].satisfied


@pytest.mark.parametrize(
    ("specs", "complaint"),
    [
        (["facts=area[the moon]"], "Choose from: city centre, riverside"),
        (["facts=colour[red]"], "unknown field"),
        (["facts=name[]"], "name has no value"),
        (["facts=name[Ivy"], r"write FIELD\[VALUE\]"),
        (["facts=name[Ivy], name[Zest]"], "both Ivy and Zest"),
        (["facts=name[Cheap Eats]", "exclude=cheap"], "contradicts"),
        (["facts=name[Ivy]", "semantic=area:riverside"], "not among the facts"),
        (["facts=name[Blue Heron]", "pos=DET,..."], "as one word"),
    ],
)
def test_a_bad_request_is_refused(e2e, specs, complaint):
    with pytest.raises(InputError, match=complaint):
        e2e.plan(specs)


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("Blue Heron is an Ethiopian pub in the riverside area.", True),
        ("Blue Heron is a Ethiopian pub in the riverside area.", False),
        ("Blue Heron is an Ethiopian pub.", False),
        ("Blue Heron is an Ethiopian shop in the riverside area.", False),
        ("Blue Heron is a family friendly Ethiopian pub in the riverside area.", False),
        ("Blue Heron is an Ethiopian pub in the riverside area near Blue Heron.", False),
        ("Blue Heron is an Ethiopian pub in the riverside area of the city centre.", False),
    ],
)
def test_its_verdict_on_a_users_text(e2e, text, met):
    assert e2e.score(text, Facts(HERON))[0].satisfied is met


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("The Mill is a cheap pub serving French food near Raja Indian Cuisine.", True),
        ("The Mill serves French food and Indian food.", False),
        ("The Mill serves French food near The Mill.", False),
    ],
)
def test_semantic_allows_other_facts_but_no_contradiction_or_repeat(e2e, text, met):
    assert e2e.score(text, "semantic=name:The Mill,food:French")[0].satisfied is met


def test_a_short_list_gets_no_room_to_pad(e2e):
    weights = e2e.plan("facts=name[Ember], eatType[pub], food[Italian]").length_weights
    plain = tokenize("Ember is a pub serving Italian food.")
    assert weights.argmax() == len(plain) and weights[:5].sum() < 0.02


def test_other_values_are_banned_with_their_typos_but_not_their_articles(e2e):
    banned = e2e.plan("facts=name[Ember], area[city centre]").control.parts[0].layout().banned
    assert {"pub", "put", "pup", "indian", "indiana", "golden"} <= banned and "the" not in banned


def test_a_known_value_needs_the_right_article_too(e2e):
    texts = [f"Aromi is {word} English pub." for word in ("an", "a")]
    scores = e2e.score(texts, "facts=name[Aromi], food[English], eatType[pub]")
    assert [score.satisfied for score in scores] == [True, False]


def test_brackets_mean_facts():
    for control in (parse_control("semantic=name[Tea, Cake: Co], food[Thai]"), Semantic("a[b]")):
        assert isinstance(control, Facts)
    assert parse_control("facts=name[Tea, Cake: Co]").pairs == [("name", "Tea, Cake: Co")]
    assert isinstance(copy.copy(Semantic("food:Thai")), Semantic)


def test_it_falls_to_e2e_only_as_semantic_and_keeps_the_contract(e2e):
    assert DefaultModel().for_controls(["facts=name[Ivy]"]) == "english"
    assert DefaultModel().for_controls([Semantic("name[Ivy]").spec]) == "e2e"
    assert check_control(Facts(Facts.example), e2e) is None


def test_a_field_that_is_left_out_stays_out_on_any_model(lm):
    samples = lm.generate("facts=animal[dog]", n=10, seed=0)
    assert share(toy.meaning(s.tokens) == {"animalKind": "dog"} for s in samples) >= 0.9


def test_a_classifier_with_no_note_on_its_wording_still_serves(e2e):
    saved = e2e.bundle.classifiers["semantic"]
    header = {key: value for key, value in saved.header.items() if key != "wording"}
    bare = replace(e2e.bundle, classifiers={"semantic": Weights(saved.tensors, header)})
    assert Fields(bare).open == Fields(e2e.bundle).open == ["food", "name", "near"]
    assert "Blue Heron" in DiffusionLM(bare).generate(Facts(HERON), **ROUGH)[0].text


@pytest.mark.parametrize("recipe", ["paper", "small"])
def test_it_runs_on_a_released_bundle(recipe):
    old = DiffusionLM.from_pretrained(Path(__file__).parent / "formats" / "1" / recipe / "bundle")
    (sample,) = old.generate("facts=place[home]", **ROUGH)
    assert sample.text and sample.controls[0].spec == "facts=place[home]"


def test_wording_is_learnt_from_the_corpus():
    texts = ["meet Ann now", "meet Bo today please", "Ann is sad", "Bo is in tears"]
    labels = [{"who": "Ann"}, {"who": "Bo"}]
    labels += [{"who": "Ann", "mood": "sad"}, {"who": "Bo", "mood": "sad" + REWORDED}]
    wording = Wording.count([text.split() for text in texts] * 50, labels * 50)
    assert wording.quoted == ["who"] and "mood:sad" in wording.unambiguous
    assert wording.neighbours["who:Ann"] == (["meet", ""], ["now", "is"])


def test_a_value_inside_another_is_counted_apart():
    automaton = each_once(["Thai Palace", "Thai"], [])
    assert automaton.accepts("Thai Palace is Thai") and not automaton.accepts("Thai Palace is good")
    assert not automaton.accepts("Thai Palace is Thai , very Thai")


def test_articles_go_by_sound():
    an = ["Ethiopian", "Uzbek", "honest", "Émile", "NY deli", "8 Bells", "Umbrian"]
    a = ["Thai", "European", "Ukrainian", "Hungarian", "US diner", "One Oak", "Union", "MEXICAN"]
    assert [*map(article, an + a)] == ["an"] * len(an) + ["a"] * len(a)
