"""Verdicts on arbitrary texts agree with an oracle made of `re`, `len` and `str.split`."""

import random
import re
from functools import partial

import pytest

from ctrlgen.controls import Exclude, Include, Keywords, Word, Wordlist
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.tokens import Tokens

WORDS = "damp Damp DAMP damps tea Tea café cafe\u0301 cafe 7 17 7pm won O'Neil O’Neil".split()
LITERALS = "F# $7 7% R&D 7:45 7.5 ☕️ <hr> #tea ice-tea".split()
BETWEEN = [*" " * 12, *"&!.,:-‑–/(“”*\n", "  ", ", ", "<b>", "</b> ", "'s ", "'t ", "", ""]
PLAIN = {"e\u0301": "é", "’": "'", "‑": "-", "–": "-", "\ufe0f": ""}


def random_text(rng):
    parts = rng.choices(WORDS + LITERALS, k=rng.randint(1, 6))
    return "".join(part + rng.choice(BETWEEN) for part in parts).strip()


def plain(text):
    return " ".join(re.sub("|".join(PLAIN), lambda found: PLAIN[found[0]], text).split())


def spelt(phrase):
    return "".join(c if c.isupper() else f"(?i:{re.escape(c)})" for c in plain(phrase))


# A place inside a word: between letters or digits, around a number's point, or before n't's "'t".
INSIDE = r"(?<=[^\W_])(?=[^\W_])|(?<=\d)(?=[.,:]\d)|(?<=\d[.,:])(?=\d)|(?<=[nN])(?='[tT])"


def has(phrase, text):
    return bool(re.search(f"(?!{INSIDE}){spelt(phrase)}(?!{INSIDE})", plain(text)))


def words(text):
    return [chunk for chunk in text.split() if re.search(r"[^\W_]", chunk)]


def has_at(position, word, text):
    chunks = words(plain(text))[position - (position > 0) :][:1]
    within = abs(position) <= len(words(text))
    return within and bool(re.fullmatch(rf"\W*{spelt(word)}\W*", chunks[0]))


def spelt_with(pattern, text):
    bare = (re.sub(r"^\W+|\W+$", "", word) for word in words(text))
    return all(re.fullmatch(pattern, word, re.ASCII | re.IGNORECASE) for word in bare)


ORACLES = {
    **{f"include={p}": partial(has, p) for p in [*WORDS, *LITERALS, "damp tea", "7 tea"]},
    **{f"word={n}:{w}": partial(has_at, n, w) for n in (2, -1, -3) for w in ("tea", "$7", "Damp")},
    "include=R&D|7pm": lambda text: has("R&D", text) or has("7pm", text),
    "keywords=damp;F#": lambda text: (has("damp", text) or has("damps", text)) and has("F#", text),
    "exclude=damp": lambda text: not has("damp", text) and not has("damps", text),
    'exclude="damp"': lambda text: not has("damp", text),
    "exclude=café,7pm": lambda text: not has("café", text) and not has("7pm", text),
    "exclude=ice tea": lambda text: not has("ice-tea", text),
    "words=2-3": lambda text: 2 <= len(words(text)) <= 3,
    "chars=-15": lambda text: len(text) <= 15,
    r"spelling=[^\Wd]+": partial(spelt_with, r"[^\Wd]+"),
    r"regex=\w+\b.*\d\W*": lambda text: bool(re.fullmatch(r"\w+\b.*\d\W*", text, re.ASCII)),
}


@pytest.mark.parametrize("spec", ORACLES)
def test_verdicts_agree_with_the_oracle(spec):
    control, rng, seen = parse_control(spec), random.Random(0), set()
    for text in (random_text(rng) for _ in range(600)):
        assert control.check(Tokens(text)) == ORACLES[spec](text), text
        seen.add(ORACLES[spec](text))
    assert seen == {True, False}


@pytest.mark.parametrize(
    ("control", "text", "met"),
    [
        (Exclude("damp"), "So damp!!We left.", False),
        (Exclude("damp"), "<i>damp</i>", False),
        (Exclude("damp"), "damp&dark", False),
        (Exclude("dog friendly"), "dog‑friendly", False),
        (Exclude("dog friendly"), "dog–friendly", False),
        (Exclude("3kg"), "It is 3kg.", False),
        (Exclude("3kg"), "It is 13kg.", True),
        (Include("Nova Max"), "the nova max", False),
        (Include("Nova Max"), "THE NOVA\r\nMAX", True),
        (Include("$7"), "It is $7.50", False),
        (Include("20–25"), "20-25", True),
        (Keywords("Wendy's"), "Wendy is", False),
        (Keywords("#brunch"), "#brunching", False),
        (Keywords("3kg"), "3 kgs", False),
        (Keywords("win"), "I won't.", False),
        (Word(2, "$7"), "Aged 7 years", False),
        (Word(-1, "15%"), "It is 15.", False),
        (Word(2, "☕️"), "Good ☕️ here", True),
        (Wordlist(["tea", "cake"]), "Tea&cakes!!Tea‑cake", True),
        (Wordlist(["tea", "3kg"]), "3 tea", False),
        (Wordlist(["tea", "don't"]), "Don’t, tea’s", True),
    ],
)
def test_what_a_reader_would_say(control, text, met):
    assert control.check(Tokens(text)) is met
