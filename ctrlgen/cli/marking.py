"""Texts in styled parts for a terminal: what a rewrite changed, and which words are unlikely."""

import re

from ctrlgen.jobs.changes import changes
from ctrlgen.sampling.sample import Score

Parts = list[tuple[str, str]]  # each a text, and its style

# Each differs in more than colour, which not every reader or terminal has.
ADDED, REMOVED, UNLIKELY = "green underline", "red strike", "red underline"
MOST_MARKED = 3


def marked_changes(source: str, result: str) -> tuple[Parts, Parts]:
    """The source with its removed words struck out, and the result with its new ones underlined."""
    before, after = changes(source, result)
    return (
        [(text, REMOVED if changed else "dim") for text, changed in before],
        [(text, ADDED if changed else "") for text, changed in after],
    )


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
