"""Splitting sentences, and spotting those that were copied from the training corpus."""

from dataclasses import replace
from pathlib import Path

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from ctrlgen import Bundle, DiffusionLM
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.sentences import sentence_spans, split_sentences
from ctrlgen.text.splitting import tokenize

ROWS = [
    "Dr. Okafor owes $4.50. She lives at 12 Elm Row.",
    '"The lock is broken. Use the side door," he wrote.',
    "Rain again! We stayed in",
    "The boiler leaks.",
]
SUMMARY = CorpusSummary.of([tokenize(row) for row in ROWS])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $4.50 on Jan. 3.", "It was 2.5 km away, e.g. past St. Mary's."],
        ["J. R. Hart left the U.S. in May.", "Why?", "Nobody knows!"],
        ['She said, "Stop. Go home." and left.', "Zoë 😀 stayed."],
        ["Take plan B\xa0.", "It works."],
        ["A line that is\nwrapped ends here.", "the next has no capital"],
        ["It rained.", "(A sentence.)", "Next came snow."],
        ["[Why not?]", '(He said, "Stop.")', "(One is here. Two are there.)", '"Go," I said.'],
        ["(Really?) he asked.", "(ii.) Stir it.", "(Ask the Dr.) Lee is in.", "(In May) We left."],
        ["We sell fruit (apples, pears etc.) Monday to Friday."],
    ],
)
def test_only_the_end_of_a_sentence_splits(sentences):
    assert split_sentences(f" {'  '.join(sentences)}\n") == sentences


PIECES = [*'aB.!?"() \n\r\t\xa0é😀。\ud83d', "Mr.", "3.5", "\n\n", "(It is.) "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_character_is_lost_or_repeated(text):
    kept = "".join(text[start:end] for start, end in sentence_spans(text))
    assert "".join(kept.split()) == "".join(text.split())


@pytest.mark.parametrize(
    "text",
    [
        *ROWS,
        "She lives at 12 Elm Row.",
        "dr. okafor owes $4.50!",
        "The lock is broken.",
        "We stayed in.",
        "This one is new. The boiler leaks.",
    ],
)
def test_a_text_with_a_training_sentence_is_a_copy(text):
    assert SUMMARY.is_copied(text)


@pytest.mark.parametrize("text", ["She lives at 14 Elm Row.", "Okafor owes $4.50.", "Dr.", "", "."])
def test_any_other_text_is_new(text):
    assert not SUMMARY.is_copied(text)


def test_sentences_do_not_count_as_whole_texts():
    assert tokenize(ROWS[0]) in SUMMARY and tokenize("She lives at 12 Elm Row.") not in SUMMARY
    assert SUMMARY.length_counts.sum() == len(ROWS)


def test_a_saved_bundle_knows_its_sentences_and_an_old_one_its_texts(tmp_path):
    old = Bundle.load(Path(__file__).parent / "formats/1/small/bundle")
    trained_on = " ".join(min(toy.corpus(100), key=len))
    assert old.corpus.is_copied(f"This is new. {trained_on}")
    assert not old.corpus.is_copied("This is new.")
    replace(old, corpus=SUMMARY).save(tmp_path)
    assert Bundle.load(tmp_path).corpus.is_copied("She lives at 12 Elm Row.")


def test_novel_drops_one_sentence_of_a_longer_training_text(lm):
    request = {"controls": "infill=the ___ sleeps .", "n": 3, "seed": 0, "gap": 1}
    first = lm.generate(**request)[0].text
    digests = CorpusSummary.of([tokenize(f"{first} Let it rest.")]).digests
    corpus = replace(lm.bundle.corpus, digests=digests)
    novel = DiffusionLM(replace(lm.bundle, corpus=corpus)).generate(**request, novel=True)
    assert len(novel) == 3 and first not in [sample.text for sample in novel]
