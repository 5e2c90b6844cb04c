"""Taking from an edited text only the changes that are needed."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from ctrlgen.text.pieces import TAG

_TAG_OR_WORD = re.compile(rf"{TAG.pattern}|(?P<word>[^\W_]+(?:['’][^\W_]+)*)")

Patch = tuple[int, int, str]  # a span of the source, and what takes its place


def least_changed(source: str, text: str, accepts: Callable[[str], bool]) -> str:
    """`source`, with those of `text`'s changes of wording that `accepts` needs; or else `text`."""

    def patched(patches: list[Patch]) -> str:
        result = source
        for start, end, words in reversed(patches):
            result = result[:start] + words + result[end:]
        return result

    every = needed = list(_patches(source, text))
    if not accepts(patched(needed)):
        return text
    for patch in every:
        if accepts(patched(others := [other for other in needed if other != patch])):
            needed = others
    completed = [p for p in every if any(p == n or _completes(p, n, source) for n in needed)]
    return patched(completed if accepts(patched(completed)) else needed)


def _completes(patch: Patch, earlier: Patch, source: str) -> bool:
    """Whether it only adds words, just after a change, as when "ping you" is "send you a note"."""
    start, end, _ = patch
    return earlier[1] <= start == end and len(source[earlier[1] : start].split()) <= 2


def _patches(source: str, text: str) -> Iterator[Patch]:
    """One for each run of changed words. The marks and tags around a run stay the source's."""
    old, new = ([m for m in _TAG_OR_WORD.finditer(each) if m["word"]] for each in (source, text))
    matcher = SequenceMatcher(None, [m[0] for m in old], [m[0] for m in new], autojunk=False)
    for edit, a, b, i, j in matcher.get_opcodes():
        words = text[new[i].start() : new[j - 1].end()] if j > i else ""
        if edit == "replace":
            yield old[a].start(), old[b - 1].end(), words
        elif edit == "insert":
            yield (old[a - 1].end(), old[a - 1].end(), f" {words}") if a else (0, 0, f"{words} ")
        elif edit == "delete":
            start, end = old[a].start(), old[b - 1].end()
            if source[:start].endswith(" "):
                yield start - 1, end, ""
            else:
                yield start, end + source.startswith(" ", end), ""
