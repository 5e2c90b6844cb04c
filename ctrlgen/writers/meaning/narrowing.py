"""Words that narrow a claim. Where it denies or sets a condition, it says more without them:

"not without written consent" is not "not without consent", nor is "not open to children" "closed".
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ctrlgen.writers.meaning.clauses import Claim
from ctrlgen.writers.meaning.difference import Difference
from ctrlgen.writers.meaning.words import (
    FUNCTION_WORDS,
    content,
    folded,
    lemma,
    readings,
    word_set,
    words_of,
)

_BEFORE_A_VERB = word_set("not never to can could may might must shall should will would do please")
_FILLER = word_set("single whole entire total actual present current particular kind sort time")
_AUDIENCE = re.compile(
    r"\b(?:open|available|free|valid|suitable|accessible|visible) (?:to|for) (.+)"
)
_PHRASE_END = re.compile(r"\b(?:at|on|in|from|until|during|after|before)\b")


def narrowing_words(claim: Claim) -> Iterator[tuple[str, str]]:
    """Each adjective or noun that stands before a noun, and that noun, if the claim needs them."""
    if not any(c.negated or c.condition or c.only or c.warning for c in claim):
        return
    for words in (["", *words_of(clause.words)] for clause in claim):
        for before, word, noun in zip(words, words[1:], words[2:], strict=False):
            is_plain = {word, noun}.isdisjoint(FUNCTION_WORDS | _FILLER) and word.isalpha()
            if is_plain and "NOUN" in readings(noun) and _may_modify(before, word):
                yield word, noun


def lost_narrowing(source: str, text: str, held: Sequence[Claim]) -> Iterator[Difference]:
    """Those that the text cuts from a noun that it keeps, with no other word in their place."""
    words, kept, old = ["", *words_of(text)], content(text), content(source)
    for word, noun in (pair for claim in held for pair in narrowing_words(claim)):
        before = [a for a, b in pairwise(words) if lemma(b) == lemma(noun)]
        if before and lemma(word) not in kept and content(" ".join(before)) <= old:
            yield Difference("dropped", "condition", f"{word} {noun}")


def lost_audience(source: str, text: str, held: Sequence[Claim]) -> Iterator[Difference]:
    """Those to whom a thing is denied, where the text names neither them nor any in their place."""
    named_anew = content(" ".join(re.findall(r"\b(?:to|for) (.+)", folded(text)))) - content(source)
    for clause in (clause for claim in held for clause in claim if clause.negated):
        found = _AUDIENCE.search(folded(clause.words))
        audience = _PHRASE_END.split(found[1])[0].strip() if found else ""
        if content(audience) and not (content(audience) & content(text) or named_anew):
            yield Difference("dropped", "condition", audience)


def _may_modify(before: str, word: str) -> bool:
    tags = readings(word)
    if "VERB" in tags and (before in _BEFORE_A_VERB or word.endswith("ing")):
        return False
    is_participle = word.endswith(("ed", "en")) and before not in ("has", "have", "been", "be")
    return is_participle or "ADJ" in tags or "NOUN" in tags
