"""What a rewrite changed, word by word."""

import re
from difflib import SequenceMatcher

Runs = list[tuple[str, bool]]  # consecutive pieces of a text, each with whether it was changed

_WORD = re.compile(r"\s*(?:\w+(?:['’]\w+)*|\S)")


def changes(source: str, result: str) -> tuple[Runs, Runs]:
    """The source with its removed words marked, and the result with its added words marked."""
    old, new = _WORD.findall(source), _WORD.findall(result)
    bare_old, bare_new = ([word.strip() for word in words] for words in (old, new))
    matcher = SequenceMatcher(None, bare_old, bare_new, autojunk=False)
    before: Runs = []
    after: Runs = []
    for edit, i, j, k, m in matcher.get_opcodes():
        before += _runs("".join(old[i:j]), edit != "equal")
        after += _runs("".join(new[k:m]), edit != "equal")
    return before, after


def _runs(words: str, changed: bool) -> Runs:
    """The space before the words is never marked."""
    runs = [(words.removesuffix(words.lstrip()), False), (words.lstrip(), changed)]
    return [run for run in runs if run[0]]
