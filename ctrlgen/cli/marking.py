"""Texts in styled parts for a terminal: what a rewrite changed, and which words are unlikely."""

import re
from difflib import SequenceMatcher

from ctrlgen.sampling.sample import Score

Parts = list[tuple[str, str]]  # each a text, and its style

# Each differs in more than colour, which not every reader or terminal has.
ADDED, REMOVED, UNLIKELY = "green underline", "red strike", "red underline"
MOST_MARKED = 3
_WORD = re.compile(r"\s*(?:\w+(?:['’]\w+)*|\S)")


def changes(source: str, result: str) -> tuple[Parts, Parts]:
    """The source with the words that went marked, and the result with those that came."""
    old, new = _WORD.findall(source), _WORD.findall(result)
    bare_old, bare_new = ([word.strip() for word in words] for words in (old, new))
    matcher = SequenceMatcher(None, bare_old, bare_new, autojunk=False)
    before: Parts = []
    after: Parts = []
    for edit, i, j, k, m in matcher.get_opcodes():
        before += _run("".join(old[i:j]), "dim" if edit == "equal" else REMOVED)
        after += _run("".join(new[k:m]), "" if edit == "equal" else ADDED)
    return before, after


def _run(words: str, style: str) -> Parts:
    """The space before them is left plain."""
    return [(words.removesuffix(words.lstrip()), ""), (words.lstrip(), style)]


def unlikely_words(score: Score) -> Parts:
    """The text on one line, with one token in five marked: the worst of those below its mean."""
    ranked = sorted(range(len(score.tokens)), key=score.token_fluency.__getitem__)
    worst = ranked[: min(MOST_MARKED, max(1, len(ranked) // 5))]
    marked = {i for i in worst if score.token_fluency[i] < score.fluency}
    parts, rest = Parts(), " ".join(score.text.split())
    for i, token in enumerate(score.tokens):
        # A token may have plainer quotes than were typed.
        pattern = "".join(r"\W" if c in "'\"" else re.escape(c) for c in token)
        if found := re.search(pattern, rest):
            parts += [(rest[: found.start()], ""), (found[0], UNLIKELY * (i in marked))]
            rest = rest[found.end() :]
    return [*parts, (rest, "")]
