import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlgen.text import splitting
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.tokens import detokenize, tokenize
from ctrlgen.text.vocabulary import END, PAD, START, UNK, Vocabulary


@pytest.mark.parametrize(
    "text",
    [
        "Prices are £20-25, and it's family-friendly.",
        "No, it isn't. You cannot bring kids!",
        "Café Rouge's food (rated 5%) is cheap; try it: now?",
        "It is called 'The Mill' and has customers' praise.",
        'She said "go home" twice.',
        "",
    ],
)
def test_ordinary_text_survives_the_round_trip(text):
    assert detokenize(tokenize(text)) == text


def test_tokens_are_words_and_marks():
    assert tokenize(" It isn't\n£20-25. ") == ["It", "is", "n't", "£", "20", "-", "25", "."]


def test_text_that_is_already_split_keeps_its_tokens():
    split = "I 'm sure we 've said it does n't ."
    assert tokenize(split) == split.split() == tokenize("I'm sure we've said it doesn't.")


def test_curly_quotes_and_decomposed_accents_are_normalised():
    assert tokenize("Cafe\u0301’s") == ["Café", "'s"]


def test_a_hyphen_that_would_fuse_its_neighbours_is_set_as_a_dash():
    assert detokenize(["£", "20", "-", "£", "25", "."]) == "£20 - £25."


AWKWARD = [*".,-£'\"():!5aIm", "..", "n't", "'s", "'m", "20", "can", "not", "St.", "The", "is"]


@given(st.lists(st.sampled_from(AWKWARD), max_size=12))
def test_any_tokens_come_back_from_their_text(tokens):
    assert tokenize(detokenize(tokens)) == tokens


def test_tokenising_a_long_run_of_marks_is_linear(monkeypatch):
    """spaCy's cost is the square of each stretch that it is given."""

    def cost(length):
        stretches = []
        monkeypatch.setattr(splitting, "split", lambda chunk: stretches.append(chunk) or [chunk])
        assert "".join(tokenize("=" * length)) == "=" * length
        return sum(len(stretch) ** 2 for stretch in stretches)

    assert cost(80_000) < 11 * cost(8_000)


def test_vocabulary_keeps_common_words_and_reads_the_rest_as_unknown():
    vocabulary = Vocabulary.build([["a", "b", "b"], ["b", "a", "c"]], min_count=2)
    assert vocabulary.words == ("b", "a")
    b, unknown, mark = vocabulary.encode(["b", "c", "<end>"])
    assert unknown == mark == UNK
    assert vocabulary.decode([START, b, END, b, PAD]) == ["b"]


def test_a_corpus_summary_knows_its_sentences():
    summary = CorpusSummary.of([["A", "pub", "."], ["No"]])
    assert summary.length_counts.tolist() == [0, 1, 0, 1]
    assert ["a", "pub", "."] in summary
    assert ["A", "pub"] not in summary
