"""Splitting text with spaCy's English rules, and joining tokens back into ordinary text."""

from collections.abc import Sequence

from ctrlgen.text.spacing import LINKS, Pen, shape
from ctrlgen.text.splitting import tokenize

__all__ = ["Tokens", "capitalised", "detokenize", "spaces", "text_of", "tokenize"]


class Tokens(list[str]):
    """A text's tokens, which remember how it was typed."""

    def __init__(self, text: str) -> None:
        super().__init__(tokenize(text))
        self.text = text


def text_of(tokens: Sequence[str]) -> str:
    return tokens.text if isinstance(tokens, Tokens) else detokenize(tokens)


def capitalised(token: str) -> str:
    """As it opens a sentence. Its other letters stay as they are."""
    return token[0].upper() + token[1:]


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
