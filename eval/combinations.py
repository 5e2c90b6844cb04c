"""Random combinations of exact controls that some text meets, each with a check in plain Python.

A sentence is built first, and the controls are read off it, so to refuse one is always wrong. Its
words are known to every shipped model, and each literal in it is given by one of the controls.
This file imports nothing from ctrlgen: the checks use only `re`, `len` and `str.split`, and for
`length` spaCy itself, whose tokens that control is said to count.
"""

import random
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import spacy

LITERALS = [
    *("C#", "$5", "$12.50", "50%", "64GB", "AT&T", "20°C", "14:35", "9am", "5km", "B12", "2031"),
    *("❤️", "🍕", "<br>", "#summer", "@lumabrew", "McDonald's", "O’Hara", "Nando’s", "gluten-free"),
    *("Quillo", "iPhone", "Halo Mini", "Zoë", "cafe\u0301s", "Acme®", "“fresh”", "£20-25", "24/7"),
]
SUBJECTS = ["The pub", "This coffee shop", "A small restaurant", "The new place", "It"]
PREDICATES = [
    *("serves good food", "offers wine and pasta", "has a high rating", "is cheap but nice"),
    *("welcomes children", "sells fast food to customers", "isn't very expensive"),
]
ENDINGS = [
    *("by the river", "in the city centre", "at low prices", "for the whole family"),
    *("near a hotel", "with great service", "all day"),
]
BEFORE_LITERAL = ["with", "for", "near", "and", "at"]
# The words that may be keywords or bans, each in all its forms.
FAMILIES = [
    family.split()
    for family in (
        *("serve serves served serving", "offer offers offered offering", "child children"),
        *("price prices priced pricing", "sell sells sold selling", "customer customers"),
        *("family families", "city cities", "river rivers", "restaurant restaurants"),
        *("pub pubs", "hotel hotels", "food foods", "cheap cheaper cheapest", "area areas"),
        *("locate locates located locating", "be am is are was were been being"),
    )
]
# The forms of the sentences' other words. One that is in neither list has only itself.
INFLECTED = [
    family.split()
    for family in (
        *("coffee coffees", "shop shops shopped shopping", "small smaller smallest", "wine wines"),
        *("new newer newest", "place places placed placing", "good goods better best"),
        *("pasta pastas", "have has had having", "high highs higher highest", "nice nicer nicest"),
        *("rating ratings", "welcome welcomes welcomed welcoming", "whole wholes", "day days"),
        *("fast fasts fasted fasting faster fastest", "low lows lowed lowing lower lowest"),
        *("near nears neared nearing nearer nearest", "great greats greater greatest"),
        *("service services serviced servicing", "centre centres centred centring"),
    )
]
MOST_PHRASES = 10


class Requirement(NamedTuple):
    spec: str
    holds: Callable[[str], object]


class Combination(NamedTuple):
    text: str  # one that meets them all
    requirements: list[Requirement]

    @property
    def specs(self) -> list[str]:
        return [requirement.spec for requirement in self.requirements]

    def missed_by(self, text: str) -> list[str]:
        return [spec for spec, holds in self.requirements if not (text and holds(text))]


def combination(seed: int) -> Combination:
    rng = random.Random(seed)
    literals = rng.sample(LITERALS, rng.choice([0, 1, 1, 2, 3]))
    endings = rng.sample(ENDINGS, rng.randint(0, 3))
    endings += [f"{rng.choice(BEFORE_LITERAL)} {literal}" for literal in literals]
    rng.shuffle(endings)
    text = " ".join([rng.choice(SUBJECTS), rng.choice(PREDICATES), *endings]) + "."
    plain = [word for word in text[:-1].split() if not any(word in x.split() for x in literals)]
    requirements = [_giving(literal, text, rng) for literal in literals]
    for read_off in rng.sample(KINDS, rng.randint(2, len(KINDS))):
        requirements += read_off(text, plain, rng)
    rng.shuffle(requirements)
    return Combination(text, requirements)


def words(text: str) -> list[str]:
    return [word for word in text.split() if re.search(r"[^\W_]", word)]


def _typed(phrase: str) -> str:
    """A pattern for the phrase with nothing joined to it. Lower case may gain capitals."""
    body = f"(?i:{re.escape(phrase)})" if re.fullmatch("[a-z' -]+", phrase) else re.escape(phrase)
    return rf"(?<![^\s(\[{{]){body}(?=[\s.,;:!?)\]}}]|'(?!t)|$)"


def _include(phrase: str) -> Requirement:
    return Requirement(f"include={phrase}", re.compile(_typed(phrase)).search)


def _regex(pattern: str) -> Requirement:
    return Requirement(f"regex={pattern}", re.compile(pattern, re.ASCII).fullmatch)


def _word(word: str, text: str, rng: random.Random) -> Requirement:
    all_words = words(text[:-1])
    index = all_words.index(word)
    index -= len(all_words) * (len(all_words) - index <= 10 and rng.random() < 0.5)
    pattern = re.compile(rf"[(\[{{]*{_typed(word)}[\W_]*")

    def holds(sample: str) -> bool:
        return any(map(pattern.fullmatch, words(sample)[index : index + 1 or None]))

    return Requirement(f"word={index + (index >= 0)}:{word}", holds)


def _giving(literal: str, text: str, rng: random.Random) -> Requirement:
    keyword = _include(literal)._replace(spec=f"keywords={literal}")
    ways = [_include(literal), _regex(f".* {re.escape(literal)}[ .].*")]
    ways += [keyword] * (not re.fullmatch(r"[a-z\u0301-]+", literal))  # which would be inflected
    return rng.choice(ways + [_word(w, text, rng) for w in words(literal) if w == literal])


def _count(name: str, count: Callable[[str], int], text: str, rng: random.Random) -> Requirement:
    size = count(text)
    below, above = size - rng.randint(0, size // 3), size + rng.randint(0, size)
    least, most = rng.choice([(size, size), (0, above), (0, above), (below, above), (below, 0)])
    spec = f"{name}={least or ''}-{most or ''}"
    return Requirement(spec, lambda sample: least <= count(sample) <= (most or count(sample)))


def _chars(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    yield _count("chars", len, text, rng)


def _words(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    yield _count("words", lambda sample: len(words(sample)), text, rng)


def _length(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    size = len(_english()(text))
    below, above = size - rng.randint(0, size // 3), size + rng.randint(0, size)
    least, most = rng.choice([(size, size), (below, above)])
    yield Requirement(f"length={least}-{most}", lambda s: least <= len(_english()(s)) <= most)


@cache
def _english() -> spacy.Language:
    return spacy.blank("en")


def _wordlist(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    """Its spec has the words, in place of a file. The literals are left to their own controls."""
    family_of = {form: family for family in FAMILIES + INFLECTED for form in family}
    spare = rng.sample(" ".join(PREDICATES + ENDINGS).split(), rng.choice([0, 5, 30]))
    families = [family_of.get(word, [word]) for word in _bare(" ".join(plain + spare))]
    allowed = {"'s", *_bare(text)}.union(*families)
    spec = "wordlist=" + ",".join(sorted({family[0] for family in families}))
    yield Requirement(spec, lambda sample: allowed.issuperset(_bare(sample)))


def _bare(text: str) -> list[str]:
    """Words in lower case, without their marks. A contraction is two."""
    word = r"n't\b|'s\b|[^\W_]+?(?=n't\b|\b)"
    return re.findall(word, text.lower().replace("’", "'"))


def _phrases(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    runs = {" ".join(plain[i : i + rng.randint(1, 3)]) for i in range(len(plain))}
    found = sorted(run for run in runs if _include(run).holds(text))
    yield from map(_include, rng.sample(found, min(len(found), rng.randint(1, MOST_PHRASES))))


def _keywords(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    if families := [family for family in FAMILIES if set(family) & set(plain)]:
        patterns = [re.compile("|".join(map(_typed, family))) for family in families]
        spec = "keywords=" + rng.choice(",;\n").join(family[0] for family in families)
        yield Requirement(spec, lambda sample: all(p.search(sample) for p in patterns))


def _placed(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    yield _word(rng.choice(plain), text, rng)


def _bans(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    def has(forms: list[str], sample: str) -> bool:
        return not set(forms).isdisjoint(re.findall(r"[^\W_]+?(?=n't\b|\b)", sample.lower()))

    absent = [family for family in FAMILIES if not has(family, text)]
    families = rng.sample(absent, rng.randint(1, len(absent)))
    padding = [f"brand{i}" for i in range(rng.choice([0, 0, 1000]))]
    spec = "exclude=" + ",".join([family[0] for family in families] + padding)
    yield Requirement(spec, lambda sample: not any(has(family, sample) for family in families))


def _pattern(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    first, second = sorted(rng.sample(plain, 2), key=text.index)
    patterns = [
        rf"{plain[0]} .*\.",
        r"[A-Z][^,;]*[.!]",
        rf".*{first}.*{second}.*",
        r"\S+( \S+){2,}",
    ]
    yield _regex(rng.choice([p for p in patterns if re.fullmatch(p, text)]))


def _spelling(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    def bare(sample: str) -> list[str]:
        return [re.sub(r"^[\W_]+|[\W_]+$", "", word) for word in words(sample)]

    absent = [letter for letter in "bdfgjklmquvwxyz" if letter not in text.lower()]
    pattern = rng.choice([f".{{1,{max(map(len, bare(text)))}}}", *(f"[^{c}]*" for c in absent[:1])])
    matches = re.compile(pattern, re.ASCII | re.IGNORECASE).fullmatch
    yield Requirement(f"spelling={pattern}", lambda sample: all(map(matches, bare(sample))))


def _opening(text: str, plain: list[str], rng: random.Random) -> Iterator[Requirement]:
    if rng.random() < 0.5:
        opening = " ".join(text.split()[: rng.randint(1, 2)])
        yield Requirement(f"infill={opening} ___", lambda sample: sample.startswith(opening))


KINDS = [
    *(_chars, _words, _length, _phrases, _keywords, _placed),
    *(_bans, _wordlist, _pattern, _spelling, _opening),
]
