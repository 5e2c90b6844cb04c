"""Splitting text with spaCy's English rules, and joining tokens back into ordinary text."""

from collections.abc import Sequence

from ctrlgen.text.spacing import LINKS, Pen, shape
from ctrlgen.text.splitting import tokenize

__all__ = ["detokenize", "spaces", "tokenize"]


def detokenize(tokens: Sequence[str]) -> str:
    """Ordinary text that `tokenize` splits into `tokens` again."""
    pen, text = Pen(), ""
    for token in tokens:
        before, pen = pen.write(shape(token))
        text += before if token in LINKS else before + token
    return text + pen.finish()


def spaces(tokens: Sequence[str]) -> list[str]:
    """What `detokenize` puts before each token: a space, or nothing."""
    text, at, found = detokenize(tokens), 0, []
    for token in tokens:
        found.append(" " * text.startswith(" ", at))
        at += len(found[-1]) + len(token)
    return found
