"""Lists as people type them, and the forms that count as one word."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlgen.controls import Exclude, Include, Keywords, Wordlist
from ctrlgen.controls.inflection import forms
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.tokens import Tokens


@pytest.mark.parametrize("name", ["keywords", "exclude"])
@pytest.mark.parametrize("between", [",", "; ", "\n", "\r\n", " ,\n", "\u2028"])
def test_commas_semicolons_and_line_breaks_split_alike(name, between):
    control = parse_control(f"{name}=" + between.join(["tea", "green  field", "a|b", ""]))
    assert control.items == ["tea", "green field", "a|b"]


@pytest.mark.parametrize(
    ("control", "items"),
    [
        (Keywords(r"$2\,500;stop\; go"), ["$2,500", "stop; go"]),
        (Keywords("tea\\\ncup,C:\\temp"), ["tea cup", "C:\\temp"]),
        (Include("stop; go,\nnow|wait"), ["stop; go, now", "wait"]),
        (Exclude('"well, no" ;tea\n“cups”'), ['"well, no"', "tea", "“cups”"]),
        (Exclude('5" nail,6" nail'), ['5" nail', '6" nail']),
    ],
)
def test_what_does_not_split(control, items):
    assert control.items == items


@given(st.lists(st.text("ab,;|\\ \n", min_size=1).map(lambda text: "x" + text), min_size=1))
def test_items_given_in_python_survive_the_command_line(items):
    for kind in (Include, Keywords, Exclude):
        expected = [" ".join(item.split()) for item in items]
        assert parse_control(kind(items).spec).items == kind(items).items == expected


@pytest.mark.parametrize(
    ("word", "others"),
    [
        *((word, "") for word in "a hi the her km could Rose iPhone 5kg #sale F# Wendy's".split()),
        ("women", "woman"),
        ("men", "man"),
        ("person", "persons,people"),
        ("swim", "swims,swam,swum,swimming"),
        ("free", "frees,freed,freeing,freer,freest"),
        ("selfie", "selfies"),
        ("pubs", "pub"),
        ("sat down", "sit down,sits down,sitting down"),
        ("half-hour", "half-hours"),
    ],
)
def test_inflections_are_real_words_of_that_word(word, others):
    assert set(forms(word)) == {word, *filter(None, others.split(","))}


@pytest.mark.parametrize(
    ("control", "text", "met"),
    [
        (Exclude("horse"), "Two horses.", False),
        (Exclude("Horse"), "Two horses.", False),
        (Exclude("mice"), "A mouse.", False),
        (Exclude("give up"), "She gave up.", False),
        (Exclude('"horse"'), "Two horses.", True),
        (Exclude("“horse”,cow"), "One HORSE.", False),
        (Exclude(['"horses"']), "One horse.", True),
        (Exclude("hi,a"), "As his.", True),
        (Exclude("IT"), "Its own.", True),
        (Keywords("a"), "As is.", False),
        (Keywords("men"), "It is manned.", False),
        (Keywords("person"), "Some people.", True),
        (Wordlist(["hi", "a"]), "His.", False),
        (Wordlist(["Person", "1,000"]), "1,000 people!", True),
    ],
)
def test_verdicts_follow_the_inflections(control, text, met):
    assert control.check(Tokens(text)) is met


def test_a_word_list_file_splits_like_the_others(tmp_path):
    (path := tmp_path / "list.txt").write_text("tea;2\\,500 cup\r\nof,hot")
    assert Wordlist(path).check(Tokens("2,500 cups of hot tea."))
    assert not Wordlist(path).check(Tokens("500 cups."))


def test_three_ways_of_listing_bans_in_a_table_ban_the_same(cli, toy_folder, tmp_path):
    rows = ['"cat\ndog"', "cat; dog", '"cat, dog"']
    (path := tmp_path / "requests.csv").write_text("exclude\n" + "\n".join(rows))
    status, out, _ = cli("generate", "--model", toy_folder, "--requests", path, "-n8", "--seed=0")
    assert status == 0 and len(out.splitlines()) == 24 and "cat" not in out and "dog" not in out
