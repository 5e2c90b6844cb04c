"""A pattern means what it means to Python's `re`, or is refused with the cause."""

import random
import re
from itertools import product

import pytest

from ctrlgen import InputError
from ctrlgen.controls import Regex, Spelling
from ctrlgen.controls.patterns import compiled
from ctrlgen.controls.spelt import spelt_out

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

TEXTS = ["".join(text) for n in range(4) for text in product("abA 1\né", repeat=n)]
TEXTS += [*"{}]-^$\\É_", "a{}", "a{x}", "abab", "a]", "++", "a$", "a b a"]
PIECES = [
    *"aaabbAé .|()*+?[]^$-{}",
    *r"(?: (?i) (?i: (?-i: (?s) (?m) (?x) (?P<n> (?#x) {2} {1,2} {,2} {,} *? (?u:\w)".split(),
    *r"\w \W \D \S \s \d \] \\ \$ \n \u00e9 \x41 \A \Z \b \B (?u:\b) (?m:$) (?m:^)".split(),
    *r"[^ a-z (a*b) (a|b*) (^a|b$) [^\Wa] [\W\D] (|a)* (\b|.)+".split(),
]


def disagreements(pattern, any_case=False):
    automaton = compiled(pattern, any_case)
    python = re.compile(pattern, re.ASCII | re.IGNORECASE * any_case)
    return [text for text in TEXTS if automaton.accepts(text) != bool(python.fullmatch(text))]


@pytest.mark.parametrize(
    "pattern",
    r"""^a.*$ (?i)(?s)^a. (?i:a)b []a]+ [^]a] a{} a{x} a{,2}? (a*b)? [\W\d] [+*]+ \++ \w a\$
    ^a$|^b$ \Aa\Z \u00e9+ a$\n a$\n\n? (?m)a$\n^b \ba\b.* \B (a*)* a{0}b .*a.{30}""".split(),
)
def test_awkward_patterns_mean_what_python_takes_them_to(pattern):
    assert not disagreements(pattern)


@pytest.mark.parametrize("any_case", [False, True])
def test_random_patterns_agree_with_python_or_are_refused_for_cause(any_case):
    rng, compared = random.Random(any_case), 0
    for _ in range(1200):
        pattern = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
        try:
            assert not disagreements(pattern, any_case), pattern
            compared += 1
        except InputError as error:
            if "possessive" not in str(error):
                with pytest.raises(re.error):
                    re.compile(pattern, re.ASCII)
    assert compared > 400


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        (r"(a)\1", "back reference"),
        (r"(a)?(?(1)b|c)", "condition on a group"),
        (r"(?:(?=a.*b)..)..", "looking ahead"),
        (r".(?<!a)b", "looking ahead or behind"),
        (r"a*+a", "possessive"),
        (r"(?>a*)a", "atomic group"),
        (r"(a", "not a regular expression: missing"),
        (r"(?u)a", "ASCII and UNICODE"),
        (r"a{99999999999}", "too large"),
        (r"(a{999}){999}", "over 5,000 parts"),
        (r"(){999999999}", "over 5,000 parts"),
        ("(" * 900 + ")" * 900, "nested too deeply"),
        ("", "give a regular expression"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_compiled_is_refused_with_the_cause(pattern, complaint):
    with pytest.raises(InputError, match=complaint):
        Regex(pattern)


@pytest.mark.parametrize(
    ("pattern", "spelt"),
    [
        (r"Gate C4[12] opens .* 2044\.", "Gate C41 C42 opens 2044."),
        (r".*R&D.*", "R&D"),
        (r"\A(Yes|Yeah|No),\s+caf\u00e9s?\Z", "Yes, Yeah, No, café cafés"),
        (r"\b[A-Z]\w+ \d+ [^x]", ""),
        (r"(ha){2} 10{3}", "haha 1000"),
    ],
)
def test_what_a_pattern_spells_out(pattern, spelt):
    assert sorted(spelt_out(pattern)) == sorted(spelt.split())


@pytest.mark.parametrize("pattern", ["[^E]*", "^[^e]*$", "(?s)[^E]*", r"[^\We]+", r"[^\WE]+"])
def test_spelling_ignores_case_and_the_marks_around_a_word(pattern):
    verdicts = [Spelling(pattern).check([word, "."]) for word in ("Eat", "ate", "At")]
    assert verdicts == [False, False, True] and Spelling("[a-z]+").check(["(", "At", ")"])
