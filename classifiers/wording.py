"""Statistics of how a corpus states its labels: which appear verbatim, and in how many tokens."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ctrlgen.text.tokens import tokenize

# A suffix for a label whose text gives the value in other words. On its own, it marks a text that
# mentions the field with no clear value. It is a tab, which no label read from a file contains.
REWORDED = "\t"
USUALLY = 0.8  # the share of texts that counts as nearly always
RARE = 0.01  # a word that is next to a value in a smaller share of its uses is ignored

Sentences = Sequence[Sequence[str]]
Labels = Sequence[Mapping[str, str]]


class Wording(BaseModel):
    model_config = ConfigDict(populate_by_name=True)

    quoted: list[str]  # the fields whose values the texts repeat word for word
    # Each "field:value" whose words nearly always mean that value. The alias is its saved name.
    unambiguous: list[str] = Field(alias="telling")
    # The mean number of tokens that each field adds, besides its value. "" has the base length.
    room: dict[str, float]
    spread: float  # the standard deviation of lengths around that estimate
    # For each "field:value" that is quoted: the usual words before it, and after it.
    neighbours: dict[str, tuple[list[str], list[str]]] = {}

    @classmethod
    def count(cls, sentences: Sentences, labels: Labels) -> Self:
        rows = [{f: v.removesuffix(REWORDED) for f, v in row.items() if v} for row in labels]
        labelled = Counter(fact for row in rows for fact in row.items() if fact[1])
        phrases = {fact: _spaced(tokenize(fact[1])) for fact in sorted(labelled)}
        agree, differ = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        sides = {fact: (Counter[str](), Counter[str]()) for fact in phrases}
        for line, row in zip(map(_spaced, sentences), rows, strict=True):
            for (field, value), phrase in phrases.items():
                if phrase in line and row.get(field) != "":
                    (agree if row.get(field) == value else differ)[field, value] += 1
                    before, _, after = line.partition(phrase)
                    sides[field, value][0][before.rpartition(" ")[2]] += 1
                    sides[field, value][1][after.partition(" ")[0]] += 1

        def is_quoted(field: str) -> bool:
            facts = [fact for fact in labelled if fact[0] == field]
            return sum(agree[f] for f in facts) >= USUALLY * sum(labelled[f] for f in facts)

        fields = sorted({field for field, _ in labelled})
        quoted = [field for field in fields if is_quoted(field)]
        unambiguous = [f for f in phrases if agree[f] > USUALLY * (agree[f] + differ[f])]
        room, spread = _room(sentences, rows, fields)
        return cls(
            quoted=quoted,
            unambiguous=[":".join(fact) for fact in unambiguous],
            room=room,
            spread=spread,
            neighbours={
                ":".join(fact): (_usual(before), _usual(after))
                for fact, (before, after) in sides.items()
                if fact[0] in quoted and before.total() * RARE >= 1
            },
        )


def _usual(words: Counter[str]) -> list[str]:
    """The words that are not rare, in lower case. "" stands for the start or end of the text."""
    return [word for word, count in words.most_common() if count >= RARE * words.total()]


def _room(sentences: Sentences, rows: Labels, fields: list[str]) -> tuple[dict[str, float], float]:
    """Fit `room` and `spread` by least squares, on the texts whose values are all clear."""
    clear = [(s, row) for s, row in zip(sentences, rows, strict=True) if all(row.values())]
    present = np.array([[1.0, *(field in row for field in fields)] for _, row in clear])
    lengths = np.array([len(s) - len(tokenize(" ".join(row.values()))) for s, row in clear])
    room = np.linalg.lstsq(present, lengths, rcond=None)[0]
    spread = float((lengths - present @ room).std())
    return dict(zip(["", *fields], room.round(2).tolist(), strict=True)), round(spread, 2)


def _spaced(tokens: Sequence[str]) -> str:
    return f" {' '.join(tokens).casefold()} "
