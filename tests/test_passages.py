"""Texts of several sentences or lines: scopes, and controls that hold across the parts."""

import csv
import re

import pytest

from ctrlgen import Control, InputError
from ctrlgen.constraints import Automaton
from ctrlgen.controls import At, Each, Include, Lines, Sentences, Where, Words
from ctrlgen.passages.plan import Passage
from ctrlgen.passages.units import Unrepeated
from ctrlgen.text.outline import Part, Stretch

QUICK = {"seed": 0, "preset": "fast"}


def written(lm, *controls, n=2, **options):
    samples = lm.generate(controls, n, **QUICK | options)
    assert all(sample.satisfied for sample in samples), samples
    return [sample.text for sample in samples]


def sentences(text):
    return re.split(r"(?<=[.!?]) ", text)


def verdict(lm, text, *specs):
    return lm.score(text, specs)[0].controls[-1]


@pytest.mark.parametrize("spec, counts", [("sentences=3", {3}), ("sentences=2-3", {2, 3})])
def test_a_text_has_that_many_sentences_and_none_twice(lm, spec, counts):
    texts = [sentences(text) for text in written(lm, spec, n=8)]
    assert {len(text) for text in texts} == {len(set(text)) for text in texts} == counts


def test_no_sentence_repeats_even_where_few_are_possible(lm):
    for text in written(lm, "sentences=3", r"each:regex=the (cat|dog|bird) sleeps\."):
        assert {sentence.split()[1] for sentence in sentences(text)} == {"cat", "dog", "bird"}


def test_a_sentence_pays_for_what_it_repeats():
    part = Part("sentence", [Stretch("", 3), Stretch(" ", 3)], ("The old cat sings.",), [], list)
    texts = ["Dogs bark at school.", "Cats bark at school.", "The old cat barks."]
    new, word, opening = Unrepeated(part).score(texts)
    assert new == 0 > word > opening


def test_a_passage_that_cannot_be_finished_is_not_satisfied(lm):
    (sample,) = lm.generate(["sentences=2", r"each:regex=the cat sleeps\."], **QUICK)
    assert not sample.satisfied


def test_a_long_count_is_exact_and_leaves_the_last_sentence_its_share(e2e):
    for text in written(e2e, "words=100", n=3):
        sizes = [len(sentence.split()) for sentence in sentences(text)]
        assert sum(any(map(str.isalnum, word)) for word in text.split()) == 100
        assert 0.55 < sizes[-1] / (100 / len(sizes)) < 1.45
        assert all(sentence[0].isupper() for sentence in sentences(text))


def test_counts_add_up_over_lines_and_their_scopes(lm):
    for text in written(lm, "lines=4", "words=19", "each:words=4-5", "2:words=4", "chars=-110"):
        assert [len(line.split()) for line in text.split("\n")] == [5, 4, 5, 5]
    assert {len(text) for text in written(lm, "lines=3", "chars=70")} == {70}
    assert {len(s.tokens) for s in lm.generate("length=40", 2, **QUICK)} == {40}


def test_scopes_pick_their_sentences(lm):
    specs = "sentences=3", "each:word=1:the", "2:word=-1:often", "last:include=school"
    for first, second, last in map(sentences, written(lm, *specs)):
        assert all(sentence.startswith("the ") for sentence in (first, second, last))
        assert second.endswith(" often.") and "school" in last


def test_a_scope_takes_a_classifier(lm):
    specs = ["sentences=2", "each:pos=NUM,ADJ,NOUN,VERB,PUNCT"]
    for text in written(lm, *specs, preset="default"):
        assert re.fullmatch(r"((two|three) (red|old|shy) \w+s (sleep|sing)\. ?){2}", text)
    assert verdict(lm, "two old cats sing. the cat sings often.", *specs).satisfied is False


def test_phrases_are_spread_and_bans_hold_throughout(lm):
    specs = "sentences=3", "keywords=school,badly,shy", "exclude=cat", "word=-1:often"
    for text in written(lm, *specs):
        first, second, _ = sentences(text)
        assert "school" in first and "badly" in first + second and "shy" in text
        assert "cat" not in text and text.endswith("often.")


def test_a_plugins_automaton_goes_on_from_the_text_so_far(lm):
    class TwoDogs(Control):
        def constraint(self):
            return Automaton(
                0, lambda n, dog: n + dog if n + dog < 3 else None, (2).__eq__, "dog".__eq__
            )

    for text in written(lm, Sentences(4), TwoDogs(), n=4):
        assert len(re.findall(r"\bdog\b", text)) == 2


def test_a_check_reads_the_whole_text(lm):
    for text in written(
        lm, Lines(3), Where(lambda text: text.count("\n") == 2 and len(text) % 2 == 0)
    ):
        assert len(text) % 2 == 0


def test_scopes_in_python_are_those_of_the_command_line(lm):
    control = Sentences(2) + Each(Words(3, 5) + Include("the")) + 2 * At(-1, Include("home"))
    specs = ["sentences=2", "each:words=3-5", "each:include=the", "last:include@2=home"]
    assert [part.spec for part in control.parts] == specs
    assert written(lm, control) == written(lm, *specs)


def test_a_sample_does_not_depend_on_its_batch(lm):
    alone = next(lm.stream({1: "sentences=3"}, **QUICK))
    beside = list(lm.stream(["lines=2", "sentences=3", "words=4"], 2, **QUICK))
    assert beside[2].text == alone.text != beside[3].text
    assert [len(sample.text.split()) for sample in beside[4:]] == [4, 4]


def test_a_request_that_fits_one_canvas_is_no_passage(lm):
    assert not isinstance(lm.plan("words=8"), Passage)
    assert isinstance(lm.plan("words=30"), Passage)


def test_a_given_text_is_held_to_scopes_on_one_canvas(lm):
    for text in written(lm, "infill=the cat ___ sing.", "sentences=2", "each:words=4"):
        assert [len(sentence.split()) for sentence in sentences(text)] == [4, 4]


@pytest.mark.parametrize(
    "specs, message",
    [
        (["words=501"], "at most 500 words"),
        (["sentences=999999999"], "at most 500 words"),
        (["sentences=60", "each:words=10"], "at most 500 words"),
        (["sentences=2", "3:words=4"], "needs 3 sentences"),
        (["sentences=2", "lines=2"], "either in sentences or in lines"),
        (["sentences=3", "each:words=5", "words=20"], "'words=20'.* cannot add up"),
        (["sentences=3", "each:word=1:the", "3:word=1:two"], "in sentence 3 of 3"),
        (["sentences=2", "exclude=cat", "last:include=cat"], "contradicts"),
        (["lines=2", "pos=DET,..."], "each:pos="),
        (["0:words=3"], "count from 1"),
        (["every:words=3"], "not a scope"),
        (["each:lines=2"], "takes no scope"),
    ],
)
def test_what_cannot_be_met_is_refused_before_writing(lm, specs, message):
    with pytest.raises(InputError, match=message):
        lm.plan(specs)


@pytest.mark.parametrize(
    "text, spec, satisfied",
    [
        ("Dr. Lee paid $4.50 today. It rained.", "sentences=2", True),
        ("Dr. Lee paid $4.50 today. It rained.", "each:words=2-5", True),
        ("Dr. Lee paid $4.50 today. It rained.", "each:words=-4", False),
        ("Dr. Lee paid $4.50 today. It rained.", "last:words=2", True),
        ("It rained.", "2:words=2", False),
        ("one two\n\nthree. four\n", "lines=2", True),
        ("one two\n\nthree. four\n", "each:words=2", True),
    ],
)
def test_verdicts_on_the_users_own_text(lm, text, spec, satisfied):
    found = verdict(lm, text, spec)
    assert (found.spec, found.satisfied, found.exact) == (spec, satisfied, True)


def test_an_empty_line_parts_samples_of_several_lines(cli, toy_folder):
    command = "generate", "--model", toy_folder, "-n", 3, "--preset", "fast", "--control"
    assert [len(text.splitlines()) for text in cli(*command, "lines=2")[1].split("\n\n")] == [2] * 3
    assert len(cli(*command, "sentences=2")[1].splitlines()) == 3


def test_a_terminal_shows_the_text_as_it_grows(cli, toy_folder, terminal):
    _, out, err = cli("generate", "--model", toy_folder, "-n", 1, "--control", "sentences=3")
    first, second, _ = sentences(out.strip())
    assert re.search(rf"{first}\s*\n", err) and f"{first} {second}" in err


STORY = "the cat sleeps.  the old dog sings at home.\n\nthree birds sing badly. the shy cat sings."


def test_a_long_infill_keeps_the_text_and_its_spaces(lm):
    template = f"{STORY} two ___ sleep. Dr. Zed  left. ___\tIt ended."
    for text in written(lm, f"infill={template}", "include=school"):
        match = re.fullmatch(re.escape(template).replace("___", "(.+)"), text)
        assert match and match[2].endswith(".") and "school" in text


@pytest.mark.parametrize("opening", [STORY, f"{STORY} two old", "the cat sleeps."])
def test_a_text_is_continued_to_a_size(lm, opening):
    for text in written(lm, f"infill={opening} ___", "words=40"):
        assert text.startswith(f"{opening} ") and len(text.split()) == 40 and text.endswith(".")


def test_a_gap_between_sentences_takes_as_many_as_are_asked_for(lm):
    for text in written(lm, "infill=It rained. ___ We left.", "sentences=5"):
        assert sentences(text)[::4] == ["It rained.", "We left."] and len(sentences(text)) == 5


def test_a_long_rewrite_changes_only_the_sentences_that_need_it(lm):
    (sample,) = lm.generate([f"rewrite={STORY}", "exclude=old"], seed=0)
    before, _, after = STORY.partition("the old dog sings at home.")
    assert sample.text.startswith(before) and sample.text.endswith(after)
    assert sample.satisfied and "old" not in sample.text and "home" in sample.text


def test_a_long_rewrite_shares_a_cut_among_its_sentences(lm):
    (text,) = written(lm, f"rewrite={STORY}", "words=-15", n=1, preset="default")
    assert len(text.split()) <= 15 and text.count(".") == 4 and "\n\n" in text


@pytest.mark.parametrize(
    "specs, message",
    [
        ([f"rewrite={'the cat sleeps. ' * 167}"], "at most 500 words"),
        ([f"rewrite={STORY}", "sentences=2"], "has 4 sentences, and the controls ask for fewer"),
        ([f"infill={STORY} ___", "exclude=cat"], "'exclude=cat': the text before it breaks"),
        ([f"infill={STORY} ___", "words=10"], "cannot add up"),
        ([f"infill={STORY} ___", "each:words=-4"], "your own text breaks 'each:words=-4'"),
        (["infill=a cat\n___\na dog", "rhyme=ABA"], "your own text breaks 'rhyme=ABA'"),
    ],
)
def test_a_long_text_that_cannot_be_served_is_refused(lm, specs, message):
    with pytest.raises(InputError, match=message):
        lm.plan(specs)


@pytest.mark.parametrize("out", ["out.csv", "out.txt"])
def test_a_spreadsheets_headers_take_scopes_and_lines_are_kept(cli, toy_folder, tmp_path, out):
    (sheet := tmp_path / "in.csv").write_text(
        "line,Lines,Each:words,2: word\nx,2,4,1:two\ny,3,3,\n"
    )
    assert (
        cli("generate", "--model", toy_folder, "--requests", sheet, "--out", tmp_path / out)[0] == 0
    )
    written = (tmp_path / out).read_text("utf-8-sig")
    rows = csv.DictReader(written.splitlines(keepends=True))
    first, second = written.split("\n\n") if out == "out.txt" else (row["text"] for row in rows)
    assert [len(line.split()) for line in f"{first}\n{second}".splitlines()] == [4, 4, 3, 3, 3]
    assert re.match(r"two\b", first.splitlines()[1])


def test_score_reads_a_plain_file_of_verse_by_its_empty_lines(cli, toy_folder, tmp_path):
    (poems := tmp_path / "poems.txt").write_text("A cat\nin a hat\n\n\nA dog\nin a hat\n")
    _, out, _ = cli("score", poems, "--model", toy_folder, "--control", "rhyme=AA")
    assert [line.split("\t")[1] for line in out.splitlines()] == ["met", "missed"]


def test_no_sentence_ends_in_a_comma_and_a_stop(e2e):
    for text in written(e2e, "sentences=2", "each:words=1", "last:word=-1:U.S."):
        assert re.fullmatch(r"[^,]+[.!?] U\.S\.", text)
