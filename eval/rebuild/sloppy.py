"""Rules that spot the commonest slips in E2E's crowd-written text.

They choose which rows end the denoiser's training, and are never applied to samples.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

_VERB_LIST = """
    is are was were 's 're 'm has have 've had does do can ca will wo 'll would 'd could should may
    might must serves serve offers offer provides provide sells sell costs delivers welcomes gets
    caters receives received ranges rates rate give gives gave specializes specialises features
    boasts allows scores sits lies exists stands charges averages includes makes comes falls resides
    accepts holds enjoys recommend love say prepares brings
"""
FINITE_VERBS = frozenset(_VERB_LIST.split())
COMMANDS = frozenset({"try", "come", "check", "visit", "go", "enjoy", "head", "eat", "find"})
# A verb after one of these belongs to a relative clause, or continues an earlier verb.
JOINERS = frozenset({"that", "which", "who", "and", "but", "yet", "or"})
ADVERBS = frozenset({"also", "only", "still", "currently", "unfortunately"})
ENDS = frozenset(".!?")


def is_sloppy(tokens: Sequence[str]) -> bool:
    """Whether a text doubles a word, runs sentences together, or has a fragment or no capital."""
    return any(
        one.lower() == other.lower() or (other == "It" and one not in ENDS)
        for one, other in pairwise(tokens)
    ) or any(s[0].islower() or not _has_main_verb(s) for s in _sentences(tokens))


def _sentences(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    ends = [i + 1 for i, token in enumerate(tokens[:-1]) if token in ENDS]
    return (tokens[start:end] for start, end in pairwise([0, *ends, len(tokens)]))


def _has_main_verb(sentence: Sequence[str]) -> bool:
    words = [word for token in sentence if (word := token.lower()) not in ADVERBS]
    return any(
        (word in COMMANDS and before in ("", ",", "then"))
        or (word in FINITE_VERBS and before != "" and before not in JOINERS)
        for before, word in pairwise(["", *words])
    )
