"""What the user typed is written whole and as typed, with nothing joined to it."""

import json
import random
import re

import pytest

from ctrlgen.controls import Wordlist

QUICK = {"steps": 2, "best_of": 1, "repair": 0, "temperature": 2, "seed": 0}
LITERALS = (
    "F# $7 15% 32MB R&D 18°F 09:45 ☕️ <hr> Wendy's Wendy’s #brunch 7pm 3kg e\u0301clairs Zilo"
)


def texts(lm, specs, n=2):
    samples = lm.generate(specs, n=n, **QUICK)
    assert all(sample.satisfied for sample in samples)
    return [sample.text for sample in samples]


def stands_alone(phrase, text):
    return re.search(rf"(?<![^\s(]){re.escape(phrase)}(?=[\s.,;:!?)]|'s|$)", text)


@pytest.mark.parametrize("literal", LITERALS.split())
@pytest.mark.parametrize("name", ["include", "keywords"])
def test_a_literal_is_written_whole_beside_counts(e2e, name, literal):
    for text in texts(e2e, [f"{name}={literal}", "chars=-60", "words=-12"]):
        assert stands_alone(literal, text) and len(text) <= 60
        assert not re.search(r" [.,]( |$)|  ", text)  # the rest is spaced as usual


@pytest.mark.parametrize(
    ("position", "word"), [(3, "$7"), (-1, "15%"), (1, "3kg"), (2, "Wendy’s"), (2, "7"), (2, "☕️")]
)
def test_a_placed_word_keeps_its_signs_and_gains_none(e2e, position, word):
    for text in texts(e2e, [f"word={position}:{word}"], n=4):
        chunks = [c for c in text.split() if word in c or re.search(r"\w", c)]
        assert stands_alone(word, chunks[position - (position > 0)])


def test_a_name_keeps_its_capitals_and_lower_case_may_gain_one(e2e):
    assert all("Coffee Shop" in text for text in texts(e2e, ["include=Coffee Shop"], n=6))
    (text,) = texts(e2e, ["word=1:there", "regex=[A-Z].*"], n=1)
    assert text.startswith("There")


@pytest.mark.parametrize("phrase", ["20", "friendly", "family"])
def test_no_sign_or_hyphen_is_joined_where_the_model_expects_one(e2e, phrase):
    assert all(stands_alone(phrase, text.lower()) for text in texts(e2e, [f"include={phrase}"], 8))


def test_a_literals_sign_keeps_the_models_probability_though_only_the_literal_may_write_it(e2e):
    language = e2e.plan(["include=dog-friendly", "exclude=wine"]).language
    hyphen, wine = language.alphabet.vocabulary.encode(["-", "wine"])
    assert language.lattice.banned[[hyphen, wine]].tolist() == [True, True]
    assert language.ruled_out[[hyphen, wine]].tolist() == [False, True]


def test_a_product_row_of_phrases_and_a_limit(e2e):
    phrases = ["Zilo", "flask", "brushed steel", "$18", "stays hot"]
    for text in texts(e2e, [*(f"include={phrase}" for phrase in phrases), "chars=-120"], n=4):
        assert all(stands_alone(phrase, text) for phrase in phrases) and len(text) <= 120


@pytest.mark.parametrize(
    ("specs", "pattern"),
    [
        (["chars=-110", "words=-18"], ".{1,110}"),
        (["chars=-280", "keywords=wine,hotel,view"], "(?i)(?=.*wine)(?=.*hotel)(?=.*view).{1,280}"),
        (["chars=-60", "infill=Fine wine—and ___"], "(?=Fine wine—and ).{1,60}"),
        (["chars=-60", "infill=Zilo® is ___"], "(?=Zilo® is ).{1,60}"),
    ],
)
def test_ordinary_requests_are_met(e2e, specs, pattern):
    assert all(re.fullmatch(pattern, text) for text in texts(e2e, specs))


@pytest.mark.parametrize(
    "pattern",
    [
        *(r".* 2044\.", r".*R&D.*", r"Gate C41 is .*\.", r".* #brunch .*", r".* 7pm", r".* \$7\."),
        *(r".*\u00e9clair.*", r".* Wendy’s .*", r"\ANo\Z", r"^Yes$|^No$"),
    ],
)
def test_what_a_pattern_spells_out_can_be_written(e2e, pattern):
    assert all(re.fullmatch(pattern, text) for text in texts(e2e, [f"regex={pattern}"]))


def test_a_word_list_allows_its_own_literals_and_those_of_other_controls(e2e):
    (text,) = texts(e2e, [Wordlist(["32MB"]), "words=1"], n=1)
    assert re.findall(r"\w+", text) == ["32MB"]
    (text,) = texts(e2e, [Wordlist(["at"]), "include=7pm", "infill=3kg ___"], n=1)
    assert {"at", "'s", *re.findall(r"'?\w+", text.lower())} == {"at", "'s", "7pm", "3kg"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_name_may_be_both_a_fact_and_a_phrase(e2e, order):
    specs = ["facts=name[Zilo Bar], food[French]", "include=Zilo Bar"][::order]
    (sample,) = e2e.generate(specs, seed=0, preset="fast")
    assert sample.text.count("Zilo Bar") == 1 and sample.controls[order > 0].satisfied


def typed_text(rng):
    """With a "nice" to take out, and only awkward things around it."""
    odd = [*LITERALS.split(), "**bold**", "<b>soup</b>", "`make`", "dont", "“so”", "+44(20)-7946"]
    before, after = (
        "".join(word + rng.choice([" ", " ", "  ", "\n"]) for word in rng.sample(odd, 3))
        for _ in range(2)
    )
    return f"It has {before}and a very", "nice", f"view of {after}now."


@pytest.mark.parametrize("seed", range(12))
def test_a_text_that_needs_no_edit_or_one_comes_back_otherwise_unchanged(e2e, seed):
    before, word, after = typed_text(random.Random(seed))
    text, literal = f"{before} {word} {after}", before.split()[2]
    specs = [f"rewrite={text}", f"include={literal}", "chars=-200"]
    assert e2e.generate([*specs, "exclude=dull"], seed=0)[0].text == text
    (sample,) = e2e.generate([*specs, f"exclude={word}"], seed=0, preset="fast")
    assert word not in sample.text
    assert sample.text.startswith(before.removesuffix(" very").removesuffix(" a"))
    assert sample.text.endswith(after.removeprefix("view"))


def test_score_gives_the_same_verdicts(cli, tmp_path):
    lines = ["Wendy’s is <b>damp</b> at 7pm.", "Wendy's is dry at 7 pm.", "wendy's at 17pm, damps"]
    (path := tmp_path / "texts.txt").write_text("\n".join(lines), "utf-8")
    specs = ["include=Wendy's", "exclude=damp", "word=-1:7pm"]
    _, out, _ = cli("score", path, "--model=e2e", "--json", *(f"--control={s}" for s in specs))
    verdicts = [[c["satisfied"] for c in json.loads(row)["controls"]] for row in out.splitlines()]
    assert verdicts == [[True, False, True], [True, True, False], [False, False, False]]


def test_no_contraction_is_joined_to_an_emoji(e2e):
    language = e2e.plan("include=🍩").language
    words = language.alphabet.vocabulary.encode
    assert language.lattice.accepts(words(["🍩", "is", "n't"]))
    assert not language.lattice.accepts(words(["🍩", "n't"]))


@pytest.mark.parametrize(("literal", "tokens"), [("R&D", 4), ("☕️", 5)])
def test_a_literal_may_end_a_text_whose_full_stop_joins_its_token(e2e, literal, tokens):
    specs = ["include=The pub has", f"include={literal}", f"length={tokens}", r"regex=.*\."]
    assert texts(e2e, specs, n=1) == [f"The pub has {literal}."]
