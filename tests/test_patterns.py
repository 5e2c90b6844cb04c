"""A pattern means what it means to Python's `re`, or is refused."""

import random
import re
from itertools import product

import pytest

from ctrlgen import InputError
from ctrlgen.controls import Regex, Spelling
from ctrlgen.controls.patterns import compiled

TEXTS = ["".join(text) for n in range(4) for text in product("abA 1]", repeat=n)]
TEXTS += [*"{}-^$\\\né", "a{}", "a{x}", "abab"]
PIECES = [
    *"aaabbA .|()*+?[]^$-{}",
    *r"(?: (?i) (?i: (?-i: (?s) (?= (?! (?<= (?P<n> (?#x) {2} {1,2} {,2} {,}".split(),
    *r"\w \W \D \S \s \d \] \\ \$ [^ a-z (a*b) (a|b*)".split(),
]


def agrees(pattern):
    automaton, python = compiled(pattern)[0], re.compile(pattern, re.ASCII)
    return all(automaton.accepts(text) == bool(python.fullmatch(text)) for text in TEXTS)


@pytest.mark.parametrize(
    "pattern",
    r"^a.*$ (?i)(?s)^a. (?i:a)b []a]+ [^]a] a{} a{x} a{,2}? (a*b)? [\W\d] [+*]+ \++ \w a\$".split(),
)
def test_awkward_patterns_mean_what_python_takes_them_to(pattern):
    assert agrees(pattern)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_random_patterns_agree_with_python_or_are_refused():
    rng, compared = random.Random(0), 0
    for _ in range(1200):
        pattern = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
        try:
            assert agrees(pattern), pattern
        except InputError:
            continue
        compared += 1
    assert compared > 200


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        (r"(a)\1", "back references"),
        (r"\bcat\b.*", "back references"),
        (r"(?:(?=a.*b)..)..", "looking ahead"),
        (r".(?<!a)b", "looking ahead"),
        (r"a*+a", "possessive"),
        (r"(?>a*)a", "no automaton"),
        (r"a(?#note)", "comments"),
        (r"(?x) a", "flags"),
        (r"a$|b", r"inner \^"),
        (r"[\W\D]", "only one of"),
        (r"(a", "not a regular expression"),
        (r".*a.{30}", "too large"),
        (r"(a{999}){999}", "too large"),
        ("(" * 900 + ")" * 900, "too large"),
        ("", "give a regular expression"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_compiled_is_refused_with_the_reason(pattern, complaint):
    with pytest.raises(InputError, match=complaint):
        Regex(pattern)


@pytest.mark.parametrize("pattern", ["[^E]*", "^[^e]*$", "(?s)[^E]*"])
def test_spelling_ignores_case_and_the_marks_around_a_word(pattern):
    verdicts = [Spelling(pattern).check([word, "."]) for word in ("Eat", "ate", "At")]
    assert verdicts == [False, False, True] and Spelling("[a-z]+").check(["(", "At", ")"])
