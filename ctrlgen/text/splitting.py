"""Text to tokens, by spaCy's English rules. Saved vocabularies depend on them."""

import re
import sys
import unicodedata
from functools import cache, lru_cache
from typing import Any

CLITICS = ("n't", "'s", "'re", "'ll", "'ve", "'m", "'d")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
# spaCy takes time that is quadratic in a stretch without spaces, and no word is this long.
CHUNK = re.compile(r"\S{1,256}")


def normalize(text: str) -> str:
    """With accents composed and quotes straightened."""
    return unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)


def tokenize(text: str) -> list[str]:
    """Words and punctuation marks, case kept, with accents composed and quotes straightened."""
    return [token for chunk in CHUNK.findall(normalize(text)) for token in split(chunk)]


@lru_cache(maxsize=1 << 16)
def split(chunk: str) -> tuple[str, ...]:
    if chunk in CLITICS:  # in text that is already split, spaCy would see a quote in "I 'm"
        return (chunk,)
    return tuple(sys.intern(token.text) for token in splitter()(chunk))


@cache
def splitter() -> Any:
    from spacy.lang.en import English  # slow to import; it needs rules only, no pipeline

    return English().tokenizer
