"""wordlist=basic.txt: only these words, their inflections, and what other controls require."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from string import punctuation
from typing import NamedTuple

from ctrlgen import Bundle, Control, InputError, Layout
from ctrlgen.constraints import Automaton, Worded
from ctrlgen.controls.inflection import caseless_forms
from ctrlgen.controls.lists import COMMAS, join_list, split_list
from ctrlgen.files.atomic import home_path
from ctrlgen.files.decoding import read_bytes, recode
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.words import words_and_marks

MOST_WORDS = 50_000
MOST_LITERALS = 100  # entries such as "64GB" that the model is given a way to write
_LITERAL = re.compile(r"\d[^\d\s]|[^\d\s]\d|[#&+@]")


class Listed(NamedTuple):
    tokens: list[str]
    literals: list[str]
    allowed: frozenset[str]  # words as a reader sees them, in every form


class Wordlist(Control):
    """A file of the only words to use, in any inflection. Punctuation is free."""

    purpose = "Words"

    def __init__(self, words: str | os.PathLike[str] | Iterable[str]) -> None:
        """A file, with spaces, commas, semicolons or lines between its words; or the words."""
        if isinstance(words, str | os.PathLike):
            super().__init__(os.fspath(words))
            content = read_bytes(home_path(self.value))
            text = recode(content, self.value, advice="Save it as UTF-8.")[0].decode()
        else:
            text = join_list(words, COMMAS)
            super().__init__(text)
        self.bundle: Bundle | None = None
        self.listed = _listed(text)

    def new_words(self) -> Iterable[str]:
        return self.listed.tokens

    def setup(self, bundle: Bundle) -> None:
        self.bundle = bundle

    def layout(self) -> Layout:
        return Layout(phrases=dict.fromkeys(self.listed.literals))

    def constraint(self) -> Automaton:
        wanted = set(words_and_marks(" ".join(self.bundle.wanted_words if self.bundle else ())))

        def is_allowed(word: str) -> bool:
            return word in self.listed.allowed or word in wanted or not _is_word(word)

        return Worded((), lambda state, allowed: state if allowed else None, kind=is_allowed)


@lru_cache(maxsize=4)  # a job gives the same list for each of its rows
def _listed(text: str) -> Listed:
    entries = dict.fromkeys(" ".join(split_list(text, COMMAS)).split())
    tokens = list(filter(_is_word, dict.fromkeys(tokenize(" ".join(entries)))))
    if not 0 < len(tokens) <= MOST_WORDS:
        raise InputError(
            f"a word list has 1 to {MOST_WORDS:,} words, and this has {len(tokens):,}."
        )
    forms = (form for entry in entries for form in caseless_forms(entry.strip(punctuation)))
    allowed = frozenset(["'s", *words_and_marks(" ".join(forms))])
    return Listed(tokens, list(filter(_LITERAL.search, entries))[:MOST_LITERALS], allowed)


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, token))
