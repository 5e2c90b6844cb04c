"""Words, their lemmas, and the sentences that they stand in."""

import re
import unicodedata
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set(
    """a about above across after again against all along already also although am among an and
    another any anybody anyone anything anywhere are around as at be because been before being
    below between both but by can cannot could did do does doing done down during each either else
    even ever every everybody everyone everything except for from further had has have having he
    her here hers herself him himself his how however i if in inside into is it its itself just
    kindly let may me might mine more most much must my myself near neither never no nobody none
    nor not nothing now nowhere of off on once only onto or other our ours ourselves out over own
    per please plus quite rather really s shall she should since so some somebody someone something
    still such than that the their theirs them themselves then there therefore these they this
    those though through throughout thus to too toward towards under unless until up upon us very
    via was we were what whatever when whenever where whereas whether which while who whoever whom
    whose why will with within without would yet you your yours yourself"""
)
_CONTRACTIONS = [
    (r"\b(?:can'?t|cannot)\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(?:shan't|ain't)\b", "is not"),
    (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should|must|need)n'?t\b", r"\1 not"),
    (r"\bi'm\b", "i am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (r"\b(it|that|there|he|she|what|who)'s\b", r"\1 is"),
]
_PLAIN_MARKS = str.maketrans("’‘‐‑–−\u00a0\u202f", "''----  ")
_TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Prof", "No", "vs", "approx", r"\.[a-zA-Z]")
_SENTENCE_END = re.compile(
    "".join(rf"(?<!\b{title}\.)" for title in _TITLES) + r"(?<=[.!?])[\"')]?\s+(?![a-z])|\n+"
)


def plain(text: str) -> str:
    """With composed accents, and one kind of apostrophe, hyphen and space."""
    return unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS)


def folded(text: str) -> str:
    """In lower case, with contractions written out."""
    text = plain(text).casefold()
    for pattern, replacement in _CONTRACTIONS:
        text = re.sub(pattern, replacement, text)
    return text


def words_of(text: str) -> list[str]:
    """The runs of letters and the runs of digits in `folded(text)`."""
    return re.findall(r"[^\W\d_]+|\d+", folded(text))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(plain(text)) if part.strip()]


@lru_cache(maxsize=100_000)
def readings(word: str) -> dict[str, tuple[str, ...]]:
    """A lower-case word's lemmas for each part of speech. Empty if the dictionary lacks it."""
    import lemminflect  # slow to import

    return lemminflect.getAllLemmas(word)


@lru_cache(maxsize=100_000)
def lemma(word: str) -> str:
    """One form that the word's inflections share."""
    found = [form for forms in readings(word).values() for form in forms]
    return min(found, key=lambda form: (len(form), form), default=word.removesuffix("s") or word)


def content(text: str) -> frozenset[str]:
    """The lemmas of all but the function words."""
    return frozenset(lemma(word) for word in words_of(text) if word not in FUNCTION_WORDS)


def new_words(text: str, known: str) -> list[str]:
    """The words of `text` that are not function words, numbers or inflections of known ones."""
    lemmas = {lemma(word) for word in words_of(known)}
    words = [word for word in words_of(text) if word.isalpha() and word not in FUNCTION_WORDS]
    return list(dict.fromkeys(word for word in words if lemma(word) not in lemmas))
