"""Conditioning on automata, against brute force on tiny vocabularies."""

import re
from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import pytest

from ctrlgen import Control, Gap
from ctrlgen.automata.alphabet import Alphabet
from ctrlgen.automata.editing import Splice, edited
from ctrlgen.automata.language import STOP_SHARE, Language, Rule
from ctrlgen.constraints import Avoids, every_token, fits, holds, token_count
from ctrlgen.control import automata_of
from ctrlgen.controls import Chars, Regex, Spelling, Word, Words
from ctrlgen.models.state import OPEN
from ctrlgen.text.tokens import detokenize
from ctrlgen.text.vocabulary import SPECIALS, UNK, Vocabulary

VOCABULARY = Vocabulary(["a", "b", "B", "c"])
IDS = range(len(SPECIALS), len(VOCABULARY))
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
    return language_of(automata), partial(matches, patterns)


def matches(patterns, text):
    return all(re.fullmatch(p, "".join(VOCABULARY.decode(text))) for p in patterns)


def language_of(automata, vocabulary=VOCABULARY, room=LONGEST, by_pieces=False, shares=1):
    alphabet = Alphabet.of(vocabulary, (), {}, by_pieces)
    rules = [Rule(Control(), automaton) for automaton in automata]
    return Language(rules, alphabet, room, np.log(shares * np.ones(len(vocabulary))))


def fillings(text):
    return product(*(IDS if word == OPEN else [word] for word in text))


@pytest.mark.parametrize("small", [0, 1000], ids=["as factors", "multiplied out"])
def test_a_draw_is_accepted_and_fails_only_where_nothing_fits(case, small, monkeypatch):
    monkeypatch.setattr("ctrlgen.automata.product.SMALL", small)
    (language, accepted), rng = case, np.random.default_rng(0)
    for length in range(1, LONGEST + 1):
        for text in product([OPEN, *IDS], repeat=length):
            if OPEN not in text:
                assert language.lattice.accepts(text) == accepted(text), text
                continue
            logits = np.zeros((text.count(OPEN), len(VOCABULARY)))
            drawn = language.draw(text, logits, 1, rng) or ()
            assert tuple(drawn) in ([*filter(accepted, fillings(text))] or [()]), text
    assert not language.lattice.accepts([IDS[0], UNK, IDS[0]])


def held_as_counted(language, text, accepted):
    others = (fillings([*text[:i], OPEN, *text[i + 1 :]]) for i in range(LONGEST))
    counts = [sum(map(accepted, texts)) for texts in others]
    return all(
        language.lattice.held(text, most).tolist() == [n <= most for n in counts]
        for most in range(max(counts) + 1)
    )


def test_held_slots_are_those_where_few_words_could_stand(case):
    language, accepted = case
    for text in filter(accepted, product(IDS, repeat=LONGEST)):
        assert held_as_counted(language, text, accepted), text


@pytest.mark.parametrize("mix", MIXES)
def test_in_a_rejected_text_slots_are_held_by_the_automata_that_accept_it(mix, monkeypatch):
    monkeypatch.setattr("ctrlgen.automata.product.SMALL", 0)
    automata, patterns = zip(*(LANGUAGES[name] for name in mix.split("+")), strict=True)
    language = language_of(automata)
    for text in product(IDS, repeat=LONGEST):
        asked = [pattern for pattern in patterns if matches([pattern], text)]
        assert held_as_counted(language, text, partial(matches, asked)), text


@pytest.mark.parametrize("small", [0, 1000], ids=["as factors", "multiplied out"])
@pytest.mark.parametrize("mix", MIXES)
def test_length_chances_are_those_of_random_words(mix, small, monkeypatch):
    """Factors are taken to be independent. Words that any automaton bans are never drawn."""
    monkeypatch.setattr("ctrlgen.automata.product.SMALL", small)
    automata, patterns = zip(*(LANGUAGES[name] for name in mix.split("+")), strict=True)
    shares = np.random.default_rng(0).uniform(1, 2, len(VOCABULARY))
    language = language_of(automata, shares=shares)
    shares *= ~language.lattice.banned[: len(VOCABULARY)]
    shares /= shares.sum() or 1

    def chance(together, length):
        texts = filter(partial(matches, together), product(IDS, repeat=length))
        return sum(shares[list(text)].prod() for text in texts) if length else 0

    factors = [patterns] if small else [[pattern] for pattern in patterns]
    expected = np.prod([[chance(one, n) for n in range(LONGEST + 1)] for one in factors], 0)
    assert language.length_chances == pytest.approx(expected / (expected.max() or 1))


def test_length_chances_expect_a_full_stop_in_the_last_slot():
    language = language_of([holds([["."]])], Vocabulary(["a", "."]))
    lacks_stop = (1 - STOP_SHARE) * 0.5 ** np.arange(LONGEST)
    expected = np.r_[0, 1 - lacks_stop]
    assert language.length_chances == pytest.approx(expected / expected.max())


def test_there_is_a_witness_just_where_some_text_is_accepted(case):
    language, accepted = case
    texts = [t for n in range(1, LONGEST + 1) for t in product(IDS, repeat=n) if accepted(t)]
    assert tuple(language.witness or ()) in (texts or [()])


def test_a_long_text_stays_possible():
    rare = np.array([1, 1, 1, 1, 1e-9, 1, 1, 1])
    language = language_of([fits(("a " * 199, Gap()))], room=200, shares=rare)
    assert language.length_chances.nonzero()[0].tolist() == [200]


@pytest.mark.parametrize("case", MIXES[:-1], indirect=True)
def test_under_a_small_product_draws_come_as_often_as_their_conditional_probability(case):
    (language, accepted), rng, draws = case, np.random.default_rng(0), 1000
    blank = [OPEN, OPEN, OPEN, IDS[0]]
    logits = rng.normal(size=(3, len(VOCABULARY))).astype(np.float32)
    odds = {t: np.exp(logits[range(3), t[:3]].sum()) for t in fillings(blank) if accepted(t)}
    seen = Counter(tuple(language.draw(blank, logits, 1, rng)) for _ in range(draws))
    assert seen.keys() <= odds.keys()
    for text, weight in odds.items():
        expected = draws * weight / sum(odds.values())
        assert abs(seen[text] - expected) <= 4 * expected**0.5 + 1


def test_a_required_word_is_drawn_however_unlikely():
    language, logits = language_of([holds([["c", "c"]])]), np.float32([[0] * 7 + [-1e12]] * 2)
    assert language.draw([OPEN, OPEN], logits, 1, np.random.default_rng(0)) == [7, 7]


@pytest.mark.parametrize(
    ("automaton", "splice", "expected"),
    [
        (token_count(1, 4), Splice(1, 2, 0), "acb"),
        (token_count(1, 4), Splice(1, 3, 1), "a_b"),
        (token_count(4, 4), Splice(1, 2, 3), "a_cb"),
        (token_count(2, 2), Splice(2, 3, 0), "ab"),
        (Avoids([["c"]]), Splice(0, 1, 1), "_bb"),
        (holds([["c"]]), Splice(2, 3, 0), "abcb"),
    ],
)
def test_an_edit_makes_the_splice_and_what_the_constraint_needs(automaton, splice, expected):
    text, rng = VOCABULARY.encode("abcb"), np.random.default_rng(0)
    new, opened = edited(language_of([automaton], room=9), text, [splice], rng)
    assert "".join("_" if i in opened else VOCABULARY[s] for i, s in enumerate(new)) == expected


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
    automaton = automata_of(control)[0]
    language, verdicts = language_of([automaton], vocabulary, by_pieces=True), set()
    well_spaced = language_of([], vocabulary, by_pieces=True).lattice
    for length in range(1, LONGEST + 1):
        for ids in filter(
            well_spaced.accepts, product(range(len(SPECIALS), len(vocabulary)), repeat=length)
        ):
            text = language.alphabet.print(ids)
            assert text == detokenize(vocabulary.decode(ids))
            assert language.lattice.accepts(ids) == automaton.accepts(text) == bool(judge(text)), (
                text
            )
            verdicts.add(bool(judge(text)))
    assert verdicts == {True, False}
