"""Where spaces go between the words of the vocabulary: one finite-state rule.

A space is closed where typography wants that, and only if the tokens are read back the same.
spaCy takes "20-£25" and "B." for one token each, so as several tokens they keep their spaces.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from ctrlgen.text.splitting import CLITICS, split, splitter

LINKS = ("-", "/")  # closed up on both sides, or on neither
QUOTES = ("'", '"')
SIGNS = tuple("£$€#")
OPENERS = (*SIGNS, *"([{")
_OPENERS = (*OPENERS, *QUOTES)
_PUNCTUATION = frozenset([*".,;:!?)]}", "..", "...", *QUOTES])
_ENDINGS = (*CLITICS, "%", "not", "na", "ta")  # the last three of "cannot", "gonna" and "gotta"
CLOSERS = _PUNCTUATION | {*CLITICS, "%"}  # these usually stand against the word before them
_AFTER_LINK = _PUNCTUATION | {"'s", "%"}  # spaCy finds no contraction inside a compound


class Shape(NamedTuple):
    """All that the rule needs to know of a token."""

    mark: str  # the token itself, if the rule names it
    made_of: str  # "letters", "digits", or "" for anything else
    follows: frozenset[str]  # the openers that it can stand against
    takes: frozenset[str]  # the marks and endings that can stand against it
    plural: bool  # an apostrophe after it is a possessive


class Pen(NamedTuple):
    """All that the rule remembers of the text so far."""

    started: bool = False
    takes: frozenset[str] = frozenset()
    made_of: str = ""
    plural: bool = False
    opener: str = ""  # the last token, if no space follows it
    link: str = ""  # a link that waits for the token after it
    quotes: frozenset[str] = frozenset()  # those that are open

    def write(self, token: Shape) -> tuple[str, "Pen"]:
        """The text before this token, and the next state. A link is written with what follows."""
        mark, quotes, takes = token.mark, self.quotes, token.takes
        if mark in LINKS:
            made_of = "" if self.link else self.made_of
            started = self.started or bool(self.link)
            return self.finish(), Pen(started, made_of=made_of, link=mark, quotes=quotes)
        opens = mark in _OPENERS and mark not in quotes and not (mark == "'" and self.plural)
        if mark in QUOTES and (opens or mark in quotes):
            quotes ^= {mark}
        made_of = token.made_of
        if self.link:
            numbers = self.link == "-" and self.made_of == made_of == "digits"
            solid = numbers or (self.made_of and made_of == "letters")
            before = self.link if solid else self.finish() + " "
            takes = takes & _AFTER_LINK if solid else takes
        elif self.opener:
            before = "" if self.opener in token.follows else " "
        elif mark in self.takes and not opens:
            before, made_of = "", ""
            takes = _PUNCTUATION if mark in CLITICS else takes & _PUNCTUATION
        else:
            before = " " * self.started
        if opens:
            return before, Pen(True, opener=mark, quotes=quotes)
        return before, Pen(True, takes, made_of, token.plural, quotes=quotes)

    def finish(self) -> str:
        """What is still to be written at the end of the text."""
        return self.link and " " * self.started + self.link


@lru_cache(maxsize=1 << 16)
def shape(token: str) -> Shape:
    if token in _exceptions() or token in _ENDINGS or not re.fullmatch("[a-zA-Z]+|[0-9]+", token):
        return _shape_of(token)
    # spaCy's other rules look only at the kinds of the last two characters.
    ending = "".join("0" if c.isdigit() else "Q" if c.isupper() else "q" for c in token[-2:])
    return _shape_of(ending[0] * 3 * (len(token) > 1) + ending)._replace(plural=token[-1] == "s")


@lru_cache(maxsize=1 << 12)
def _shape_of(token: str) -> Shape:
    named = token in _PUNCTUATION or token in (*_ENDINGS, *_OPENERS, *LINKS)
    host = "qq" if token in _PUNCTUATION else "00" if token == "%" else ""

    def solid(*tokens: str) -> bool:
        return split("".join(tokens)) == (tokens := tuple(filter(None, tokens)))

    return Shape(
        mark=token if named else "",
        made_of="letters" if token.isalpha() else "digits" if _is_number(token) else "",
        follows=frozenset(
            opener
            for opener in _OPENERS
            if (token[:1].isalnum() or token in _OPENERS) and solid(opener, token)
        ),
        takes=frozenset(
            mark
            for mark in (*_PUNCTUATION, *_ENDINGS)
            if solid(token, mark) and solid(host, token, mark)
        ),
        plural=token.endswith("s") and token != "'s",
    )


def _is_number(token: str) -> bool:
    return bool(re.fullmatch(r"[0-9]+([.,][0-9]+)*", token))


@cache
def _exceptions() -> frozenset[str]:
    """The words that spaCy's special cases are made of, such as "Mr", "ca" and "gon"."""
    rules = splitter().rules
    pieces = [*rules, *(next(iter(piece.values())) for rule in rules.values() for piece in rule)]
    return frozenset(word for piece in pieces for word in re.findall(r"[^\W_]+", piece))
