"""The edits that a copy editor would try first, which need no model."""

import re
from collections.abc import Callable, Iterator

from ctrlgen.text.articles import article
from ctrlgen.text.tokens import capitalised

# Words that only add emphasis, so that a sentence says the same without them.
_EMPHASIS = re.compile(
    r"(?P<before>\b[\w'’]+ )?\b(?P<word>absolutely|actually|basically|certainly|clearly|"
    r"definitely|easily|essentially|extremely|honestly|incredibly|just|literally|obviously|quite|"
    r"really|simply|totally|truly|very),? (?P<after>\S+)",
    re.IGNORECASE,
)
# Where they mean more: "not very good", "the very end", "a just cause", "quite a few".
_NEEDS_IT = re.compile(
    r"(?:not|never|\w+n['’]t|more|most|less|as|so|too|how|the) .*"
    r"|(?:a|my|your|his|her|its|our|their) just .*|.*\bquite an?|.* (?:and|or)",
    re.IGNORECASE,
)
# Where two clauses meet that can each stand alone, since the second has its own subject.
_SUBJECT = r"(?:I|we|you|he|she|it|they|there|this)\b"
_JOINT = re.compile(rf"(?:, and|;) (?={_SUBJECT})|[,;] (?=(?:but|so) (?:\w+ ){{0,2}}{_SUBJECT})")
_LEAD_IN = r"(?:[^:]*: |note (?:\w+ )?that )?"
_SUBORDINATOR = r"(?:although|because|if|since|though|unless|when|whereas|while)"
# A piece that opens so has no main clause: at all, or unless one follows a comma.
_FRAGMENT = re.compile(
    r"(?:such as|which|including|as well as|rather than|is|are|does|has)\b[^?]*"
    rf"|(?:{_LEAD_IN}{_SUBORDINATOR}|as|by|for|in|instead of|like|so that|to|with|without|"
    r"only (?:if|when|below|above|after))\b(?:[^,:]|, (?:and|or|which|who)\b)*",
    re.IGNORECASE,
)


def without_emphasis(text: str, is_banned: Callable[[str], bool]) -> str:
    """The text without its banned words of emphasis, except where the sense needs them."""

    def cut(found: re.Match[str]) -> str:
        before, word, after = found["before"] or "", found["word"], found["after"]
        if not is_banned(word) or _NEEDS_IT.fullmatch(found[0]):
            return found[0]
        if before.lower() in ("a ", "an "):
            before = f"{before[0]}{article(after)[1:]} "
        return before + (capitalised(after) if word.istitle() else after)

    return _EMPHASIS.sub(cut, text)


def splits(text: str) -> Iterator[str]:
    """The text as two sentences, for each place where it has two whole clauses."""
    for joint in _JOINT.finditer(text):
        yield f"{text[: joint.start()]}. {text[joint.end()].upper()}{text[joint.end() + 1 :]}"


def is_fragment(sentence: str) -> bool:
    return bool(_FRAGMENT.fullmatch(sentence))
