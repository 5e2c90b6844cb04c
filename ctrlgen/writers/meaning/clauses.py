"""A text as claims and their clauses, each marked as negated, a condition or a warning."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile

from ctrlgen.writers.meaning.words import content, folded, readings, sentences, word_set, words_of

_CONDITION = (
    r"(?:only |even )?if|unless|provid(?:ed|ing) that|(?:as|so) long as|in case|in the event"
    r"|on condition|subject to|assuming|except|excluding|other than|apart from"
    r"|outside(?= \w+ hours?)|^should(?= \w+ \w)"
    r"|provided(?= (?:you|we|they|it|he|she|i|the)\b)"
)
# These limit a claim too, but are often only a part of its story.
_LIMIT = r"when(?:ever)?|once|until|till|before|after|while|without|during|prior to"
_CLAIM_START = re.compile(r";|,? because\b|, (?:and|so|as|since|which|who)\b| - |—", re.IGNORECASE)
_CLAUSE_START = re.compile(
    rf"[,:](?!\d)|[()]|(?<!only )(?<!even )(?<!except )(?<!other than )"
    rf"(?=\b(?:{_CONDITION}|{_LIMIT}"
    r"|but|(?:al)?though|whereas|and(?= (?:\w+ )?(?:not|never|\w+n't|i|we|you|it|they)\b))\b)",
    re.IGNORECASE,
)
_IDIOMS = re.compile(
    r"not (?:only|hesitate|mind)|or not\b|no (?:later|doubt|matter|choice|problem|worries)"
    r"|after all$"
    r"|\b(?:no|not) (?:more|less|fewer|longer|older|younger) than|\bno\. ?\d|\bonly (?=\W?\d)"
)
_INDIRECT_QUESTION = re.compile(
    r"\b(wonder\w*|(?<!us )(?<!me )know|see|check|decided?|ask\w*|out|sure) if\b", re.IGNORECASE
)
_NEGATORS = word_set("not no never none nobody nothing nowhere neither nor non")
# These open a clause that is negated: "unless you pay" is "if you do not pay".
_NEGATING_OPENER = re.compile(r"unless|except|excluding|other than|apart from|outside|without")
NEGATIVE_WORDS = word_set("unable impossible prohibit forbid ban refrain lack")
# These can stand for a negation, as "closed" does for "not open", but need not be kept as one.
_STAND_INS = word_set(
    """avoid stop quit refuse decline deny reject fail failure miss forget ignore disregard cancel
    close shut free exclude omit skip hardly barely rarely few zero absent wrong illegal disagree
    dislike doubt insufficient unknown unaware away off out yet pending final"""
)
_HAZARD = re.compile(
    r"\b(?:warning|caution|beware|danger\w*|hazard\w*|risk\w*|harm\w*|toxic|poison\w*|allerg\w+"
    r"|chok\w+|flammable|fatal|un(?:safe|suitable)|not (?:\w+ )?(?:safe|suitable|recommended)"
    r"|not for|(?:may|can|could|might) (?:contain|cause|induce)|keep (?:\w+ ){0,3}(?:away|out)"
    r"|(?:must|should) (?:not|never))\b|^(?:\w+ )?(?:(?<!i )(?<!we )(?<!you )(?<!they )do not"
    r"|(?:(?<!\w )|(?<=and ))(?:never|avoid))\b"
)


@dataclass(frozen=True)
class Clause:
    words: str
    lemmas: frozenset[str]  # of its content words
    scope: frozenset[str]  # those that follow its first "not", if it has one
    negated: bool  # by "not" or the like
    negative_words: frozenset[str]  # such as "unable" and "unsafe"
    stand_ins: frozenset[str]
    condition: bool
    limit: bool
    only: bool
    warning: bool


Claim = tuple[Clause, ...]


@lru_cache(maxsize=1024)
def claims(text: str) -> tuple[Claim, ...]:
    """A claim is what a shortening may leave out whole. A "but" is part of the claim before it."""
    text = _INDIRECT_QUESTION.sub(r"\1 whether", text)
    parts = [part for sentence in sentences(text) for part in _CLAIM_START.split(sentence)]
    pieces = [[piece.strip(" .!") for piece in _CLAUSE_START.split(part.strip())] for part in parts]
    found = [tuple(_clause(piece) for piece in claim if words_of(piece)) for claim in pieces]
    return tuple(claim for claim in found if claim)


def clauses(text: str) -> list[Clause]:
    return [clause for claim in claims(text) for clause in claim]


def _clause(typed: str) -> Clause:
    text = _IDIOMS.sub(" ", folded(typed))
    words, lemmas = set(words_of(text)), content(text)
    prefixed = {word for word in words if _has_negative_prefix(word)}
    return Clause(
        words=typed,
        lemmas=lemmas | {stem for word in prefixed for stem in content(word[2:])},
        scope=content(" ".join(dropwhile(lambda word: word not in _NEGATORS, words_of(text)))),
        negated=bool(words & _NEGATORS) != bool(_NEGATING_OPENER.match(text)),
        negative_words=frozenset(prefixed | (lemmas & NEGATIVE_WORDS)),
        stand_ins=(lemmas | words) & _STAND_INS,
        condition=bool(re.match(rf"(?:{_CONDITION})\b", text)),
        limit=bool(re.match(rf"(?:{_LIMIT})\b", text)),
        only=bool(words & {"only", "solely", "exclusively"}),
        warning=bool(_HAZARD.search(text)),
    )


def _has_negative_prefix(word: str) -> bool:
    """As "unsafe" and "invalid" have, and "unplug", "inside" and "unfortunate" have not."""
    stem = word[2:]
    if word in ("unfortunate", "invaluable", "inflammable", "indifferent", "indoor", "inland"):
        return False
    tags = set(readings(word)) or {"ADJ"}
    participle = word.startswith("un") and stem.endswith("ed") and "VERB" in readings(stem)
    adjective = "ADJ" in readings(stem) and "VERB" not in tags
    return (
        word[:2] in ("un", "in", "im", "ir", "il") and "ADJ" in tags and (participle or adjective)
    )
