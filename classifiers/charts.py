"""Constituency trees as charts: a label for each span of tokens that is a constituent."""

import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from ctrlgen.classifiers.upos import is_tag_name
from ctrlgen.errors import InputError, unknown

# The Penn Treebank's phrase labels. Any other label directly above a word is its tag.
PHRASES = (
    *("ADJP", "ADVP", "CONJP", "FRAG", "INTJ", "LST", "NAC", "NML", "NP", "NX", "PP", "PRN", "PRT"),
    *("QP", "RRC", "S", "SBAR", "SBARQ", "SINV", "SQ", "UCP", "VP", "WHADJP", "WHADVP", "WHNP"),
    *("WHPP", "X"),
)
ROOTS = ("", "TOP", "ROOT", "S1")
CHAIN = "::"  # joins the labels of constituents that cover the same span, outermost first
MAX_DEPTH = 100

Span = tuple[int, int]  # the first and last token, counted from 1


def phrase_label(name: str) -> str:
    """A label or a chain of them, in capitals and without function tags such as -SBJ."""
    labels = [re.split(r"[-=]", label)[0] for label in re.split(r"::|\+", name.upper())]
    for label in labels:
        if label not in PHRASES:
            raise unknown("phrase label", label or name, PHRASES)
    return CHAIN.join(labels)


def cross(one: Span, other: Span) -> bool:
    (a, b), (c, d) = sorted([one, other])
    return a < c <= b < d


class Chart(NamedTuple):
    length: int
    labels: Mapping[Span, str]

    @classmethod
    def parse(cls, brackets: str) -> "Chart":
        """From brackets with * for each token, or from a parser's output with tags and words."""
        from nltk import Tree

        if max(accumulate((c == "(") - (c == ")") for c in brackets), default=0) > MAX_DEPTH:
            raise InputError(f"the tree is nested more than {MAX_DEPTH} deep. Flatten it.")
        try:
            return cls.of(Tree.fromstring(brackets))
        except InputError:
            raise
        except ValueError as error:
            opened, closed = brackets.count("("), brackets.count(")")
            raise InputError(
                f"this is not one bracketed tree ({opened} brackets open, {closed} close). "
                "Write one like (S (NP * *) (VP * (NP * *)))."
            ) from error

    @classmethod
    def of(cls, tree: Any) -> "Chart":
        """From an nltk tree. Its root, tags, words and empty elements are dropped."""
        labels: dict[Span, str] = {}

        def visit(node: Any, before: int) -> int:
            if isinstance(node, str):
                return before + 1
            name = node.label().upper()
            if name == "-NONE-":
                return before
            is_tag = len(node) == 1 and isinstance(node[0], str) and _is_tag(name, node[0])
            last = before
            for child in node:
                last = visit(child, last)
            if last > before and not is_tag and name not in ROOTS:
                inner = [labels[span]] if (span := (before + 1, last)) in labels else []
                labels[span] = CHAIN.join([phrase_label(name), *inner])
            return last

        if not (length := visit(tree, 0)):
            raise InputError("the tree has no tokens. Write * for each one, as in (NP * *).")
        return cls(length, labels)

    def brackets(self) -> list[str]:
        """For each token, a * between the brackets that open and close at it."""
        tokens = ["*"] * self.length
        for (first, last), chain in sorted(self.labels.items(), key=lambda s: s[0][1] - s[0][0]):
            for label in reversed(chain.split(CHAIN)):
                tokens[first - 1] = f"({label} {tokens[first - 1]}"
                tokens[last - 1] += ")"
        return tokens

    def __str__(self) -> str:
        """Brackets that `parse` reads back."""
        text = " ".join(self.brackets())
        return text if (1, self.length) in self.labels else f"(TOP {text})"


def _is_tag(name: str, leaf: str) -> bool:
    """Above a word, any label but a phrase's is a tag. Above a *, only a known tag is."""
    if re.split(r"[-=:+]", name)[0] in PHRASES:
        return False
    return leaf != "*" or is_tag_name(name)
