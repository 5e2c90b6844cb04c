"""Whether an E2E sentence expresses a field's value."""

import re
from collections.abc import Mapping, Sequence

from ctrlgen.text.tokens import tokenize

_CHILDREN = re.compile(r"famil\w+|kids?|child\w*")
_NEGATION = {"not", "n't", "no", "non", "none", "nor", "never", "without", "unsuitable"}
_DENIAL = re.compile(r"free|(at )?home|((is|are) )?(not|n't|unfriendly|prohibited|unwelcome)\b")
_CLAUSE_ENDS = {".", ",", ";", "but", "although", "though", "however", "yet", "while"}
_REACH = 6  # tokens between a negation and the children that it concerns


def welcomes_children(tokens: Sequence[str]) -> bool | None:
    """What the text says about families: None if nothing, or if it says both."""
    words = " ".join(tokens).lower().replace("not only", "").replace(" - ", " ").split()
    claims = set()
    for i, word in enumerate(words):
        before, after = _clause(words[:i][::-1])[:_REACH], _clause(words[i + 1 :])[:3]
        if _CHILDREN.fullmatch(word):
            claims.add(not (_NEGATION & {*before} or _DENIAL.match(" ".join(after))))
        elif word in ("adult", "adults") and not any(map(_CHILDREN.fullmatch, before + after)):
            claims.add(False)
    return claims.pop() if len(claims) == 1 else None


def _clause(words: list[str]) -> list[str]:
    end = next((i for i, word in enumerate(words) if word in _CLAUSE_ENDS), len(words))
    return words[:end]


def expresses(tokens: Sequence[str], field: str, value: str) -> bool:
    """Yes and no go by meaning. Any other value must stand there, as whole tokens, case kept."""
    if field == "familyFriendly":
        return welcomes_children(tokens) is (value == "yes")
    return occurs(tokenize(value), tokens)


def expressed(tokens: Sequence[str], meaning: Mapping[str, str]) -> dict[str, str]:
    """The part of a meaning representation that its sentence really states."""
    return {field: value for field, value in meaning.items() if expresses(tokens, field, value)}


def occurs(phrase: Sequence[str], tokens: Sequence[str]) -> bool:
    return any(list(tokens[i : i + len(phrase)]) == list(phrase) for i in range(len(tokens)))
