"""wordlist=basic.txt: only these words, their inflections, and what other controls require."""

import os
from collections.abc import Iterable
from functools import lru_cache

from ctrlgen import Bundle, Control, InputError
from ctrlgen.constraints import Automaton, every_token
from ctrlgen.controls.inflection import caseless_forms
from ctrlgen.controls.lists import COMMAS, join_list, split_list
from ctrlgen.files.atomic import home_path
from ctrlgen.files.decoding import read_bytes, recode
from ctrlgen.text.tokens import tokenize

MOST_WORDS = 50_000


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
        self.words, self.allowed = _listed(text)

    def new_words(self) -> Iterable[str]:
        return self.words

    def setup(self, bundle: Bundle) -> None:
        self.bundle = bundle

    def constraint(self) -> Automaton:
        wanted = {word.casefold() for word in self.bundle.wanted_words} if self.bundle else ()

        def allowed(token: str) -> bool:
            folded = token.casefold()
            return folded in self.allowed or folded in wanted or not any(map(str.isalnum, token))

        return every_token(allowed)


@lru_cache(maxsize=4)  # a job gives the same list for each of its rows
def _listed(text: str) -> tuple[list[str], frozenset[str]]:
    tokens = dict.fromkeys(tokenize(" ".join(split_list(text, COMMAS))))
    words = [token for token in tokens if any(map(str.isalnum, token))]
    if not 0 < len(words) <= MOST_WORDS:
        raise InputError(f"a word list has 1 to {MOST_WORDS:,} words, and this has {len(words):,}.")
    allowed = (form.casefold() for word in words for form in caseless_forms(word))
    return words, frozenset(["'s", *allowed])
