"""Controls as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlgen import InputError
from ctrlgen.classifiers.charts import PHRASES, Chart
from ctrlgen.classifiers.upos import TAGS
from ctrlgen.controls import Length, Pos
from ctrlgen.sampling.registry import control_names, parse_control


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" POS = det , num, * ...", "pos=DET,NUM,*,..."),
        ("pos=DT NN , NNS .", "pos=DET,NOUN,PUNCT,NOUN,PUNCT"),
        ("pos=DT,NN,,,NNS", "pos=DET,NOUN,PUNCT,NOUN"),
        ("pos=DET , NOUN , ...", "pos=DET,NOUN,..."),
        ("words= 8 to 12", "words=8-12"),
        ("chars=–90", "chars=-90"),
        ("words=12.0", "words=12"),
        ("word= -1 : home", "word=-1:home"),
        ("exclude= cheap ,, family  friendly,", "exclude=cheap,family friendly"),
        ("pos=DT JJ NNS .", "pos=DET,ADJ,NOUN,PUNCT"),
        ("pos=DET,NUM…", "pos=DET,NUM,..."),
        ("length@0.5= 15 – 20", "length@0.5=15-20"),
        ("span=(10, 12, pp)", "span=10,12,PP"),
        ("span=3-4 s+vp", "span=3,4,S::VP"),
        ("tree=(s (np * *)\n  (vp *))", "tree=(S (NP * *) (VP *))"),
        (
            "tree=(TOP (S (NP-SBJ (DT A) (NN pub)) (VP (VBZ opens) (NP (-NONE- *T*))) (. .)))",
            "tree=(S (NP * *) (VP *) *)",
        ),
        ("tree=( (S (VP (VB *))))", "tree=(S (VP *))"),
        ("semantic=name[The Mill],food[Thai]", "semantic=name[The Mill], food[Thai]"),
        ("semantic=family friendly : no; price:£1,000", "semantic=family friendly:no,price:£1,000"),
        ("include=a=b@c", "include=a=b@c"),
    ],
)
def test_loose_spellings(typed, meant):
    assert parse_control(typed).spec == meant


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("lenght=3", "Did you mean length"),
        ("length", "NAME=VALUE"),
        ("length=0", "at least 1"),
        ("length=9-3", "Write 3-9"),
        ("length=twenty", "a number of tokens"),
        ("length@x=3", "must be a number"),
        ("length@-1=3", "above 0"),
        ("length@nan=3", "above 0"),
        ("pos=DET,NUON", "Did you mean NOUN"),
        ("pos=VBZ", "VERB or AUX"),
        ("pos=...,DET", "only close the list"),
        ("pos=", "at least one tag"),
        ("pos=DT,,NN", "two commas"),
        ("words=12-8", "Write 8-12"),
        ("words=-", "whole number"),
        ("chars=1,000", "give a number"),
        ("word=0:cat", "count from 1"),
        ("word=-999:cat", "back from -1 to -10"),
        ("word=1:two words", "one word"),
        ("keywords=,", "give a word"),
        ("rewrite=", "give a text"),
        ("classifier=positive", "MODEL:LABEL"),
        ("span=0,2,NP", "from 1"),
        ("span=1,2,PPP", "Did you mean PP"),
        ("tree=(S (NPP *) (VP *))", "unknown phrase label"),
        ("tree=(S (NP * *)", "2 brackets open, 1 close"),
        ("tree=" + "(S " * 900 + "*" + ")" * 900, "nested"),
        ("infill=no gap", "three underscores"),
        ("include= ", "give a word"),
        ("semantic=Japanese", "FIELD:VALUE"),
        ("include=" + "a" * 10**6, "too long"),
    ],
    ids=lambda text: text[:25],
)
def test_mistakes_get_a_short_message_with_the_fix(typed, complaint):
    with pytest.raises(InputError, match=complaint) as error:
        parse_control(typed)
    assert len(str(error.value)) < 400


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(
    st.sampled_from([name for name in control_names() if name != "wordlist"]),  # it opens a file
    st.text("()[]*,.:@=_-|\\ \n12aNPS’\u0301", max_size=30),
)
def test_any_text_is_refused_or_gives_a_spec_that_reads_back(name, value):
    try:
        control = parse_control(f"{name}={value}")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert parse_control(control.spec).spec == control.spec


@given(st.lists(st.sampled_from([*TAGS, "*"]), min_size=1), st.sampled_from([",", " ", ", "]))
def test_tags_in_any_case_with_any_separator(tags, separator):
    assert parse_control("pos=" + separator.join(tags).lower()).tags == tags


TREES = st.recursive(
    st.just("*"),
    lambda inner: st.builds(
        lambda label, children: f"({label} {' '.join(children)})",
        st.sampled_from(PHRASES),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=12,
).filter(lambda tree: tree != "*")


@given(TREES)
def test_a_tree_comes_back_from_its_chart(tree):
    chart = Chart.parse(tree)
    assert chart.length == tree.count("*")
    assert str(chart) == tree


def test_a_list_of_tags_may_hold_the_penn_comma():
    assert Pos(["NN", ",", "NN"]).tags == ["NOUN", "PUNCT", "NOUN"]


def test_a_chart_by_hand():
    chart = Chart.parse("(S (NP * *) (VP * (S (VP * *))))")
    assert chart.labels == {(1, 5): "S", (1, 2): "NP", (3, 5): "VP", (4, 5): "S::VP"}


def test_operators_build_new_controls():
    length = Length(20)
    both = 3 * (2 * Pos("DET ...") + length)
    assert [part.spec for part in both.parts] == ["pos@6=DET,...", "length@3=20"]
    assert length.weight == 1
