"""The public benchmarks' loaders and scorers, on made-up data."""

import json

import pytest

from ctrlgen.eval.benchmarks import slot_errors
from ctrlgen.eval.generations import Generation
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.tasks import collie, commongen, facts, yelp
from ctrlgen.text.tokens import Tokens

ELEVEN = "We don't want tea, so Ann's brother went home."
MEANING = {"name": "Blue Heron", "food": "Thai", "priceRange": "cheap", "familyFriendly": "no"}
RIGHT = "Blue Heron serves cheap Thai food, and isn't family-friendly."
NAMES = [("name", "The Mill"), ("near", "Raja Indian Cuisine"), ("near", "Café Rouge")]


def outputs(targets, texts):
    return Outputs(targets, [Generation(target=i, text=text) for i, text in enumerate(texts)])


@pytest.fixture
def files(tmp_path, monkeypatch):
    for module in (collie, commongen, yelp):
        monkeypatch.setattr(module, "data_file", lambda name: tmp_path / name.split("/")[1])
    return tmp_path


@pytest.mark.parametrize(
    ("task", "targets", "met"),
    [
        ("sent01", 46, True),
        ("sent01", 45, False),
        ("sent02", [11, ["want", "'s", "Home"]], True),
        ("sent02", [11, ["want", "s", "home"]], True),
        ("sent02", [12, ["want", "s", "home"]], False),
        ("sent02", [11, ["tea", "s", "home"]], False),
        ("sent03", [11, 7], True),
        ("sent03", [12, 7], False),
        ("sent03", [11, 6], False),
        ("sent04", ["ANN", "do", "tea"], True),
        ("sent04", ["Ann", "do", "broth"], False),
    ],
)
def test_collie_counts_in_its_own_words(files, task, targets, met):
    rows = [{"task": "other", "targets": 0}, {"task": task, "targets": targets}]
    (files / "sentence_tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [target.met(Tokens(ELEVEN)) for target in collie.targets(task)] == [met]


def test_commongen_groups_references_and_counts_inflections(files):
    rows = [(0, ["catch", "child"], "x"), (0, ["catch", "child"], "The children caught it.")]
    rows += [(1, ["dog", "run"], "A dog, not a runner.")]
    keys = ("concept_set_idx", "concepts", "target")
    dump = json.dumps([dict(zip(keys, row, strict=True)) for row in rows])
    (files / "common-gen_validation.json").write_text(dump)
    texts = ["the Children caught it .", "A dog, not a runner."]
    scores = commongen.overlaps(outputs(commongen.dev(), texts))
    means = {name: score.value for name, score in scores.items()}
    assert means == pytest.approx({"coverage": 0.75, "BLEU-4": 1})
    assert [one.met(Tokens("Children caught a dog.")) for one in commongen.dev()] == [True, False]


def test_commongen_counts_a_plural_that_has_its_own_entry():
    assert commongen.coverage(["jean", "wear"], "She wore jeans.") == 1


def test_yelp_is_scored_in_lower_case_and_split_like_its_references(files, monkeypatch):
    bad, good = b"the soup was n't good .", b"the soup was great ."
    for label, (source, other) in enumerate([(bad, good), (good, bad)]):
        (files / f"sentiment.test.{label}").write_bytes(source + b"\n")
        for k, line in enumerate([other, b"caf\xe9", b"x", b"y"]):
            (files / f"reference{k}.{label}").write_bytes(line)
        for system in ("dualrl", "delete_retrieve"):
            (files / f"{system}.{label}").write_bytes(source)
    targets = yelp.targets()
    texts = ["The soup was great.", "The soup wasn't good."]
    turned, copied = (yelp.overlaps(outputs(targets, t)) for t in (texts, texts[::-1]))
    assert [score.value for score in turned.values()] == pytest.approx([1, 0])
    assert [score.value for score in copied.values()] == pytest.approx([0, 1])
    monkeypatch.setattr(yelp, "judged_positive", lambda _, texts: ["great" in t for t in texts])
    assert yelp.reversed_sentiment(outputs(targets, texts)) == [True, True]
    assert yelp.reversed_sentiment(outputs(targets, texts[::-1])) == [False, False]


def test_yelp_leaves_split_text_as_it_is():
    split = "my `` hot '' sub ca n't cost $ _num_ ."
    assert yelp.split('My "hot" sub can\'t cost $_num_.') == yelp.split(split) == split
    assert yelp.typed("no , i ca n't eat `` hot '' subs .") == 'No, I can\'t eat "hot" subs.'


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        (RIGHT, {}),
        ("Blue Heron has Thai food for under £20. It is for adults only.", {}),
        ("Blue Heron has low prices and Thai food. Children are not allowed.", {}),
        (f"{RIGHT} It is a pub by the river.", {"added": 2}),
        (f"{RIGHT} It is near Raja Indian Cuisine.", {"added": 1}),
        (f"{RIGHT} It is near Cafe Rouge.", {"added": 1}),
        (f"{RIGHT} Its rating is low.", {"added": 1}),
        (f"{RIGHT} Its prices are high.", {"added": 1}),
        (f"{RIGHT} The food is Thai.", {"repeated": 1}),
        ("Blue Heron is not cheap, but it is kid friendly and Thai.", {"wrong": 2}),
        ("The Mill serves cheap French food.", {"wrong": 2, "missing": 1}),
        ("", {"missing": 4}),
    ],
)
def test_slot_errors(text, errors):
    assert slot_errors.errors(MEANING, text, NAMES) == errors


def test_a_level_goes_to_the_field_that_it_describes():
    meaning = {"priceRange": "high", "customer rating": "1 out of 5"}
    assert not slot_errors.errors(meaning, "It has high prices and a low customer rating.", [])
    swapped = slot_errors.errors(meaning, "It is highly rated, and its price range is low.", [])
    assert swapped == {"wrong": 2}


def test_the_rate_is_over_values_not_texts():
    scores = slot_errors.scores([MEANING, {"eatType": "pub"}], [RIGHT, "A coffee shop."], NAMES)
    assert (scores["slot error rate"].value, scores["wrong"].value) == (1 / 5, 1 / 5)


def test_facts_are_held_against_the_controls_own_verdict(monkeypatch):
    monkeypatch.setattr(slot_errors, "corpus_names", lambda: NAMES)
    given = outputs([facts._target(MEANING, ["Thai food."])] * 3, [RIGHT, "A pub.", "A pub."])
    for generation, verdict in zip(given.generations, [True, True, False], strict=True):
        generation.verdicts = [verdict]
    figures = facts.errors(given)
    names = ("no error", "called satisfied", "… of which, no error")
    assert [figures[name].value for name in names] == [1 / 3, 2 / 3, 1 / 2]
