"""Exact controls cannot miss. Each is judged here by plain Python, on the printed text."""

import random
import re

import numpy as np
import pytest

from ctrlgen import InputError
from ctrlgen.automata import language, tabulate
from ctrlgen.constraints import Avoids
from ctrlgen.controls import Exclude, Include, Keywords, Wordlist
from ctrlgen.models.state import OPEN
from ctrlgen.sampling import noise
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.tokens import tokenize


def words(text):
    bare = (re.sub(r"^[\W_]+|[\W_]+$", "", word) for word in text.lower().split())
    return [word for word in bare if word]


def has(pattern, text):
    return bool(re.search(rf"(?<![^\W\d])({pattern})(?![^\W\d])", text, re.IGNORECASE))


JUDGES = {
    "length=11": lambda text: len(tokenize(text)) == 11,
    "words=8": lambda text: len(words(text)) == 8,
    "words=7-": lambda text: len(words(text)) >= 7,
    "chars=47": lambda text: len(text) == 47,
    "chars=-60": lambda text: len(text) <= 60,
    "word=3:river": lambda text: words(text)[2] == "river",
    "word=-1:Quokka": lambda text: words(text)[-1] == "quokka",
    "keywords=serve,child": lambda t: has("serv(e|es|ed|ing)", t) and has("child|children", t),
    "include=by the": lambda text: has("by the", text),
    "include=pub|café": lambda text: has("pub|café", text),
    "include=Zed O’Hara": lambda text: "Zed O’Hara" in text,
    "exclude=is,food,family friendly": lambda text: not has("is|food|family[ -]+friendly", text),
    "spelling=[^m]*": lambda text: "m" not in text.lower(),
    "spelling=.{1,7}": lambda text: max(map(len, words(text))) <= 7,
    r"regex=(The|A) [^,]*[.s]": lambda text: re.fullmatch(r"(The|A) [^,]*[.s]", text),
    "infill=The ___ isn’t ___": lambda text: re.fullmatch("The.+isn’t.+", text),
    'infill=___ "no-go" ___.': lambda text: re.fullmatch(r'.+"no-go".+\.', text),
}
WAYS = {
    "reveal": {"decoder": "reveal", "repair": 0},
    "diffusion": {"decoder": "diffusion", "repair": 0},
    "reveal in blocks": {"decoder": "reveal", "block_size": 5, "repair": 0},
    "diffusion in blocks": {"decoder": "diffusion", "block_size": 5, "repair": 0, "clamp": False},
    "refined": {"decoder": "reveal", "repair": 1, "edits": 2, "tolerance": 0},
}
ROUGH = {"steps": 2, "best_of": 1, "temperature": 2}


def misses(specs, texts):
    return [(spec, text) for spec in specs for text in texts if not JUDGES[spec](text)]


def mixes(count):
    rng = random.Random(0)
    return [rng.sample(sorted(JUDGES), rng.randint(2, 3)) for _ in range(count)]


def plan_of(lm, specs, **settings):
    try:
        return lm.plan(specs, **settings)
    except InputError as error:
        assert "contradicts" in str(error)
        return None


@pytest.mark.parametrize("way", WAYS)
def test_no_control_misses_alone(e2e, way):
    samples = e2e.stream(list(JUDGES), seed=0, **ROUGH, **WAYS[way])
    for spec, sample in zip(JUDGES, samples, strict=True):
        assert not misses([spec], [sample.text])
        assert sample.satisfied and sample.controls[0].exact


@pytest.mark.parametrize("way", WAYS)
def test_no_control_misses_beside_others_and_a_gradient(e2e, way):
    some = mixes(30)[list(WAYS).index(way) :: len(WAYS)]
    plans = [
        plan_of(e2e, [*specs, "semantic=food:Italian"], **ROUGH, **WAYS[way]) for specs in some
    ]
    asked = {i: plan for i, plan in enumerate(plans) if plan}
    assert len(asked) >= 3
    for sample in e2e.stream(asked, n=2, seed=0):
        assert not misses(some[sample.request], [sample.text])
        assert all(verdict.satisfied for verdict in sample.controls[:-1])


@pytest.mark.parametrize("count", ["chars=47", "words=8", "length=11"])
@pytest.mark.parametrize("other", [spec for spec in JUDGES if spec.startswith(("inc", "inf"))])
def test_not_even_a_jumble_of_marks_misses(e2e, count, other):
    """Marks are where the printer's spacing turns on its context."""
    plan, rng = e2e.plan([count, other]), np.random.default_rng(0)
    vocabulary = plan.bundle.vocabulary
    marks = np.float32([6 * (not vocabulary[i].isalpha()) for i in range(len(vocabulary))])
    texts = []
    for length in (len(noise._example(plan, rng)) for _ in range(30)):
        drawn = plan.language.draw([OPEN] * length, np.tile(marks, (length, 1)), 1, rng)
        assert drawn
        texts.append(plan.print(drawn))
    assert not misses([count], texts) and not misses([other], texts)


@pytest.mark.parametrize("text", ["the  cat ___", "the ___—cat sleeps.", "___ cat , old"])
def test_spacing_of_its_own_is_kept_beside_a_count(lm, text):
    (sample,) = lm.generate([f"infill={text}", "chars=25"], seed=0, best_of=1)
    assert re.fullmatch(re.escape(text).replace("___", r"\S(.*\S)?"), sample.text)
    assert len(sample.text) == 25


@pytest.mark.parametrize("text", ["The Mill serves Ital___", "The ___ly cat."])
def test_half_a_word_is_refused(text):
    with pytest.raises(InputError, match="whole words"):
        parse_control(f"infill={text}")


def test_a_plain_request_is_checked_without_tables_over_every_word(e2e, monkeypatch):
    specs = ["keywords=riverside", "include=Zoë's", "chars=-60"]
    before = e2e.generate(specs, n=2, seed=0)
    monkeypatch.setattr(language, "LARGE_VOCABULARY", 0)
    sizes, tabulate = [], language.tabulate

    def counting(automaton, runs, depth):
        sizes.append(sum(len(run.pieces) for run in runs))
        return tabulate(automaton, runs, depth)

    monkeypatch.setattr(language, "tabulate", counting)
    plan = e2e.plan(specs)
    assert max(sizes) < 2 * language.COMMONEST < len(e2e.bundle.vocabulary)
    assert [s.text for s in e2e.stream([plan], 2, 0)] == [s.text for s in before]
    with pytest.raises(InputError, match="contradicts"):
        e2e.plan([*specs, "words=1"])
    rarer = e2e.plan("regex=.* [C]rowne .*").language
    assert not rarer.is_plainly_met([]) and "Crowne" in rarer.alphabet.print(rarer.witness)


def test_a_word_list_allows_its_forms_and_what_others_require(lm, tmp_path):
    (path := tmp_path / "basic.txt").write_text("the, Cat\nsleep;quokka")
    samples = lm.generate([f"wordlist={path}", "include=often"], n=8, seed=0, temperature=2)
    used = {word for sample in samples for word in words(sample.text)}
    assert {"often", "sleeps"} <= used <= {"the", "cat", "cats", "sleep", "sleeps", "often"}
    (sample,) = lm.generate([Wordlist(["quokka"]), "words=2"], seed=0)
    assert words(sample.text) == ["quokka", "quokka"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot read"),
        (b", ;", "this has 0"),
        ("кошка спит дома, а собака поёт".encode("cp1251"), r"1252\. Save it as UTF-8"),
    ],
    ids=["missing", "empty", "cyrillic"],
)
def test_a_bad_word_list_gets_its_cause(tmp_path, content, complaint):
    if content:
        (tmp_path / "basic.txt").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        parse_control(f"wordlist={tmp_path / 'basic.txt'}")


def test_keywords_take_the_form_that_the_sentence_needs(lm):
    samples = lm.generate(["keywords=sing,cat", "word=1:two"], n=8, seed=0)
    assert all({"cats", "sing"} <= set(sample.tokens) for sample in samples)


@pytest.mark.parametrize(
    ("control", "text", "met"),
    [
        (Exclude("a,b, c"), "x c", False),
        (Exclude("family friendly"), "A Family-Friendly pub", False),
        (Exclude("family-friendly"), "family friendly", False),
        (Exclude("family friendly"), "a family, friendly", True),
        (Exclude("a a b"), "a a a b", False),
        (Exclude("cheap"), "cheaply", True),
        (Exclude(r"well\, no"), "well no", True),
        (Exclude(r"well\, no"), "Well, no.", False),
        (Exclude(["well, no"]), "no", True),
        (Exclude("-"), "well-off", False),
        (Include("sofa|couch"), "A COUCH.", True),
        (Include(r"a \| b"), "a", False),
        (Include(r"a \| b"), "a | b", True),
        (Include("well, no"), "well", False),
        (Keywords("catch,mouse"), "Mice were caught.", True),
        (Keywords("catch,mouse"), "Mice ran.", False),
        (Keywords("pick up"), "She picked up.", True),
    ],
)
def test_lists_hyphens_and_escapes(control, text, met):
    assert control.check(tokenize(text)) is met
    assert parse_control(control.spec).phrases == control.phrases


@pytest.mark.parametrize(
    "guilty",
    [
        ["include=old cat", "exclude=CAT"],
        ["keywords=dog", "spelling=[^o]*"],
        ["words=5", "chars=6"],
        ["word=1:the", "regex=two .*"],
        ["word=2:cat", "word=2:dog"],
        ["length=2", "include=cat", "include=dog", "include=bird"],
    ],
    ids=" ".join,
)
def test_a_contradiction_names_the_guilty_and_spares_the_rest(lm, guilty):
    innocent = ["exclude=badly", "chars=-70", "exclude=school"]
    with pytest.raises(InputError, match="contradicts") as error:
        lm.plan([innocent[0], *guilty, *innocent[1:]])
    assert set(re.findall("'(.*?)'", str(error.value))) == set(guilty)


@pytest.mark.parametrize("spec", ["regex=[0-9]{4}", "regex=.{400}", "word=20:cat"])
def test_what_the_model_cannot_write_is_refused(lm, spec):
    with pytest.raises(InputError, match=re.escape(f"'{spec}' cannot be met")):
        lm.plan([spec, "exclude=dog"])


def test_too_many_phrases_are_refused_in_those_terms(lm):
    with pytest.raises(InputError, match="room for about 100 phrases"):
        lm.plan([f"include=word{i}" for i in range(300)])


def test_an_oversized_automaton_is_refused(lm, monkeypatch):
    monkeypatch.setattr(tabulate, "MOST_STATES", 1000)
    with pytest.raises(InputError, match=r"regex=\.\*a\.\{30\}.*too many cases"):
        lm.plan("regex=.*a.{30}")


def test_a_count_of_tokens_multiplies_no_states(e2e):
    alone, both = (e2e.plan(specs).language for specs in (["chars=60"], ["chars=60", "length=12"]))
    assert len(both.lattice.final) <= len(alone.lattice.final)


def test_a_thousand_bans_are_one_small_automaton(e2e, monkeypatch):
    banned, made = [word for word in e2e.bundle.vocabulary.words if word.isalpha()][20::2], []
    specs = [f"exclude={word}" for word in [*banned, *(f"x{i}" for i in range(1000))][:1000]]
    monkeypatch.setattr(language, "tabulate", lambda *a: made.append(a) or tabulate.tabulate(*a))
    plan = e2e.plan(specs, **ROUGH)
    (bans,) = (tabulate.tabulate(*a) for a in made if isinstance(a[0], Avoids))
    assert bans.moves.size <= 8
    for sample in e2e.stream([plan], n=3, seed=0):
        assert sample.satisfied and set(sample.tokens).isdisjoint(banned[:1000])
