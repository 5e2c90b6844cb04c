"""Conditioning on automata, against brute force on tiny vocabularies."""

import re
from collections import Counter
from functools import reduce
from itertools import product

import numpy as np
import pytest

from ctrlgen import Gap
from ctrlgen.automata.tabulate import intersect, tabulate
from ctrlgen.constraints import Avoids, every_token, fits, holds, token_count
from ctrlgen.controls import Chars, Regex, Spelling, Word, Words
from ctrlgen.models.state import OPEN
from ctrlgen.text.tokens import detokenize
from ctrlgen.text.vocabulary import MARKS, UNK, Vocabulary

VOCABULARY = Vocabulary(["a", "b", "B", "c"])
IDS = range(len(MARKS), len(VOCABULARY))
LONGEST = 4
# Each automaton, and its language as a pattern over the tokens' letters.
LANGUAGES = {
    "holds": (holds([["a", "b"], ["c", "c"]]), ".*(a[bB]|cc).*"),
    "overlapping": (holds([["a", "a", "c"]]), ".*aac.*"),
    "avoids": (Avoids([["b", "a"], ["c"]]), "(?!.*([bB]a|c)).*"),
    "template": (fits(("a", Gap(1, 2), "c", Gap(0))), "a.{1,2}c.*"),
    "open gaps": (fits((Gap(0), "a b", Gap(), "a")), ".*ab.+a"),
    "count": (token_count(2, 4), ".{2,4}"),
    "each": (every_token(str.islower), "[abc]*"),
}
MIXES = [
    *LANGUAGES,
    "holds+open gaps",
    "template+each+holds",
    "overlapping+avoids",  # which nothing meets
]


@pytest.fixture(params=MIXES)
def case(request):
    automata, patterns = zip(*map(LANGUAGES.get, request.param.split("+")), strict=True)

    def accepted(text):
        return all(re.fullmatch(p, "".join(VOCABULARY.decode(text))) for p in patterns)

    return reduce(intersect, (tabulate(a, VOCABULARY.words, LONGEST) for a in automata)), accepted


def fillings(text):
    return product(*(IDS if word == OPEN else [word] for word in text))


def test_it_accepts_what_can_be_filled_in(case):
    lattice, accepted = case
    for length in range(1, LONGEST + 1):
        for text in product([OPEN, *IDS], repeat=length):
            assert lattice.accepts(text) == any(map(accepted, fillings(text))), text
    assert not lattice.accepts([OPEN, UNK, OPEN])


def test_choices_count_the_words_that_could_stand_in_a_slot(case):
    lattice, accepted = case
    for text in product(IDS, repeat=LONGEST):
        others = (fillings([*text[:i], OPEN, *text[i + 1 :]]) for i in range(LONGEST))
        counts = [sum(map(accepted, texts)) for texts in others]
        for most in range(max(counts, default=0) + 1):
            assert lattice.held(text, most).tolist() == [count <= most for count in counts]


def test_length_chances_are_those_of_random_words(case):
    lattice, accepted = case
    usual, last = np.random.default_rng(0).uniform(1, 2, (2, len(VOCABULARY))) * ~lattice.banned
    usual, last = usual / (usual.sum() or 1), last / (last.sum() or 1)
    texts = (filter(accepted, product(IDS, repeat=n)) for n in range(1, LONGEST + 1))
    expected = [sum(usual[list(t[:-1])].prod() * last[t[-1]] for t in some) for some in texts]
    assert lattice.length_chances(usual, last, LONGEST) == pytest.approx([0, *expected])


def test_a_long_text_stays_possible():
    rare = np.array([0, 0, 0, 0, 1e-9, 1, 1, 1])
    lattice = tabulate(fits(("a " * 199, Gap())), VOCABULARY.words, 200)
    assert lattice.length_chances(rare, rare, 200).nonzero()[0].tolist() == [200]


@pytest.mark.parametrize("case", MIXES[:-1], indirect=True)
def test_draws_come_as_often_as_their_conditional_probability(case):
    (lattice, accepted), rng, draws = case, np.random.default_rng(0), 1000
    blank = [OPEN, OPEN, OPEN, IDS[0]]
    logits = rng.normal(size=(3, len(VOCABULARY))).astype(np.float32)
    odds = {t: np.exp(logits[range(3), t[:3]].sum()) for t in fillings(blank) if accepted(t)}
    seen = Counter(tuple(lattice.draw(blank, logits, rng)) for _ in range(draws))
    assert seen.keys() <= odds.keys()
    for text, weight in odds.items():
        expected = draws * weight / sum(odds.values())
        assert abs(seen[text] - expected) <= 4 * expected**0.5 + 1


def test_a_required_word_is_drawn_however_unlikely():
    lattice = tabulate(holds([["c", "c"]]), VOCABULARY.words, 2)
    logits = np.float32([[0] * 7 + [-1e12]] * 2)
    assert lattice.draw([OPEN, OPEN], logits, np.random.default_rng(0)) == [7, 7]


def words_of(text):
    return [re.sub(r"^\W+|\W+$", "", word) for word in text.split() if re.search(r"\w", word)]


@pytest.mark.parametrize(
    ("control", "judge"),
    [
        (Chars(6, 8), lambda text: 6 <= len(text) <= 8),
        (Words(2), lambda text: len(words_of(text)) == 2),
        (Word(2, "do"), lambda text: words_of(text)[1:2] == ["do"]),
        (Word(-1, "don't"), lambda text: words_of(text)[-1:] == ["don't"]),
        (Word(-2, "20"), lambda text: words_of(text)[-2:-1] == ["20"]),
        (Spelling(".{2,4}"), lambda text: all(2 <= len(word) <= 4 for word in words_of(text))),
        (Regex(r"\S+ .*[.-]"), lambda text: re.fullmatch(r"\S+ .*[.-]", text)),
    ],
    ids=lambda value: getattr(value, "spec", ""),
)
def test_a_table_over_characters_agrees_with_the_printer(control, judge):
    vocabulary = Vocabulary(["do", "n't", "cats", "20", "£", "-", "'", "."])
    automaton = control.constraint()
    lattice, verdicts = tabulate(automaton, vocabulary.words, LONGEST), set()
    for length in range(1, LONGEST + 1):
        for ids in product(range(len(MARKS), len(vocabulary)), repeat=length):
            text = detokenize(vocabulary.decode(ids))
            assert lattice.accepts(ids) == automaton.accepts(text) == bool(judge(text)), text
            verdicts.add(bool(judge(text)))
    assert verdicts == {True, False}
