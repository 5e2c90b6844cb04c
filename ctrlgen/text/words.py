"""A text's words as a reader sees them, whatever marks or tags they stand against.

These are not the model's tokens: spaCy takes "cold&wet" for one token, and "9am" for two.
"""

import re
from functools import lru_cache

from ctrlgen.text.splitting import CLITICS, normalize

DASHES = frozenset("-‒–—―−")
# Every hyphen is the plain one, and invisible characters do not count.
_PLAINER = str.maketrans("‐‑﹣－", "----", "\u00ad\u200b\u200c\u200d\u2060\ufe0f\ufeff")
_WORD_OR_MARK = re.compile(
    rf"(?:{'|'.join(CLITICS)})(?![^\W_])|can(?=not\b)|[^\W_]+?(?=n't\b)"
    r"|[^\W_]+(?:(?<=\d)[.,:]\d[^\W_]*)*|\S"
)


@lru_cache(maxsize=1 << 17)
def words_and_marks(text: str) -> tuple[str, ...]:
    """In lower case. A contraction is two words, and a number such as 4.50 is one."""
    return tuple(_WORD_OR_MARK.findall(plainer(text).casefold()))


def plainer(text: str) -> str:
    """With accents composed, one kind of quote and of hyphen, and no invisible characters."""
    return normalize(text).translate(_PLAINER)
