"""Yelp (Li et al. 2018): turn a review sentence's sentiment, and keep the rest."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from nltk import word_tokenize

from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.data import data_file
from ctrlgen.eval.measure import Score
from ctrlgen.text.tokens import detokenize, tokenize

TOKENIZER = "13a"  # sacrebleu's default, which evens out the references' own splitting
HELD_OUT = 200  # dev lines of each sentiment that the judge does not learn from
Judge = Callable[[Sequence[str]], Sequence[bool]]  # whether each text is positive


class Problem(NamedTuple):
    source: str
    to_positive: bool
    references: Sequence[str] = ()


def problems() -> list[Problem]:
    """The test lines, the negative ones first, each with four human rewrites."""
    return [
        Problem(source, not positive, references)
        for positive in (False, True)
        for source, *references in zip(
            _lines("sentiment.test", positive),
            *(_lines(f"reference{k}", positive) for k in range(4)),
            strict=True,
        )
    ]


def tuning() -> list[Problem]:
    return _dev(slice(HELD_OUT))


def judges_lines() -> list[Problem]:
    return _dev(slice(HELD_OUT, None))


def _dev(part: slice) -> list[Problem]:
    lines = {positive: _lines("sentiment.dev", positive)[part] for positive in (False, True)}
    return [Problem(line, not positive) for positive in lines for line in lines[positive]]


def published(system: Literal["dualrl", "delete_retrieve"]) -> list[str]:
    """That system's own outputs for `problems`."""
    return _lines(system, False) + _lines(system, True)


def _lines(name: str, positive: bool) -> list[str]:
    lines = data_file(f"yelp/{name}.{positive:d}").read_bytes().splitlines()
    return [line.decode(errors="replace").strip() for line in lines]  # one is not valid UTF-8


def split(text: str) -> str:
    """As the references are: in lower case, and split as the Penn Treebank is."""
    text = text.lower().replace(" ''", '"')  # in text already split, nltk would take it to open
    return " ".join(word_tokenize(text, preserve_line=True))


def typed(text: str) -> str:
    """As a person would type a line: with its first capital, and no space before a mark."""
    text = detokenize(tokenize(re.sub("``|''", '"', text.lower())))
    return re.sub(r"^.|\bi\b", lambda letter: letter[0].upper(), text)


def turned(asked: Sequence[Problem], texts: Sequence[str], judge: Judge) -> list[bool]:
    verdicts = judge([*map(split, texts)])
    return [positive == one.to_positive for one, positive in zip(asked, verdicts, strict=True)]


def overlaps(asked: Sequence[Problem], texts: Sequence[str]) -> dict[str, Score]:
    texts, references = [*map(split, texts)], [one.references for one in asked]
    scores = {"BLEU, references": bleu(texts, references, TOKENIZER)} if all(references) else {}
    return scores | {"BLEU, source": bleu(texts, [[one.source] for one in asked], TOKENIZER)}
