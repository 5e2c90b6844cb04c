"""A house style, and a check of it on one sentence of Markdown.

It shares no code with ctrlgen: the parser, the splitter and the counts are all other ones.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

BANNED = (
    *("simply", "just", "very", "really", "easily", "basically", "obviously", "actually"),
    *("utilize", "leverage", "in order to"),
)
MOST_WORDS = 25
STYLE = (f"exclude={','.join(BANNED)}", f"each:words=-{MOST_WORDS}")
DAMAGED = "⟨bytes outside the sentence changed⟩"

_PARSER = MarkdownIt()
_FORMS = "|".join(re.sub("e$", "(?:e|es|ed|ing)", phrase) for phrase in BANNED)
_BANNED = re.compile(rf"\b(?:{_FORMS})\b", re.IGNORECASE)
_URL = re.compile(r"https?://\S*[\w/]")
_ABBREVIATION = re.compile(r"\b(e\.g|i\.e|etc|vs|cf|al|[A-Z])\.")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)*_]*\s""")


class Case(NamedTuple):
    """A sentence in its document."""

    document: str
    start: int
    end: int

    @property
    def sentence(self) -> str:
        return self.document[self.start : self.end]

    def answer_in(self, rewritten: str) -> str:
        """What replaced the sentence in that copy of the document: "" if nothing, or DAMAGED."""
        before, after = self.document[: self.start], self.document[self.end :]
        answer = rewritten[len(before) : len(rewritten) - len(after)]
        if before + answer + after != rewritten:
            return DAMAGED
        return "" if rewritten == self.document else answer

    def is_mended_by(self, answer: str) -> bool:
        return bool(answer.strip()) and self.is_in_style(answer) and self.is_intact(answer)

    def is_in_style(self, markdown: str) -> bool:
        return not (_BANNED.search(self._prose(markdown)) or self.is_too_long(markdown))

    def is_too_long(self, markdown: str) -> bool:
        sentences = _SENTENCE_END.split(_ABBREVIATION.sub(r"\1", self._prose(markdown)))
        counts = (sum(any(map(str.isalnum, word)) for word in s.split()) for s in sentences)
        return max(counts) > MOST_WORDS

    def is_intact(self, answer: str) -> bool:
        """Whether the bytes around it, its code and its links are kept. An empty one keeps them."""
        if answer == DAMAGED or re.search(r"\n[ \t>]*\r?\n", answer):  # that ends the paragraph
            return False
        return not answer or self.fixed(answer) == self.fixed(self.sentence)

    def fixed(self, markdown: str) -> Counter[str]:
        """Its inline code, HTML tags, URLs, and the targets of its links and images."""
        return Counter(item for token in self._tokens(markdown) for item in _fixed(token))

    def _prose(self, markdown: str) -> str:
        return _URL.sub("url", "".join(map(_words, self._tokens(markdown))))

    def _tokens(self, markdown: str) -> list[Token]:
        (line,) = _PARSER.parseInline(one_line(markdown), _link_definitions(self.document))
        return line.children or []


def one_line(markdown: str) -> str:
    """Without its line breaks, and the indent or ">" after each."""
    return re.sub(r"[ \t]*\r?\n[ \t>]*", " ", markdown)


@cache
def _link_definitions(document: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    _PARSER.parse(document, found)
    return found


def _words(token: Token) -> str:
    """A piece of code or an image counts as one word."""
    if token.type in ("code_inline", "image"):
        return "code"
    return token.content if token.type == "text" else ""


def _fixed(token: Token) -> Iterator[str]:
    if token.type in ("code_inline", "html_inline"):
        yield f"{token.type} {token.content}"
    elif token.type == "text":
        yield from _URL.findall(token.content)
    yield from (f"{name} {token.attrs[name]}" for name in ("href", "src") if name in token.attrs)
