"""prompt=A headline for a shop that mends bikes: what to write, in plain words.

The writer drafts from it, and ranks every candidate by log p(text | prompt). That favours
any bland text, so the control also charges for leaving the subject, and for made-up figures.
"""

import copy
from collections.abc import Sequence

from ctrlgen import Brief, Bundle, Control, InputError
from ctrlgen.writers.meaning.details import detail_differences
from ctrlgen.writers.meaning.words import content, word_set

MOST_WORDS, MOST_CHARACTERS = 1000, 20_000
MOST_SUBJECT_WORDS = 6  # a text is on the subject once it has so many of the prompt's words
INVENTED = 3  # a made-up number or date costs as much as so many missing words
# Words that describe the text that is wanted, and not its subject.
ABOUT_THE_TEXT = word_set(
    """ad announce article ask blog caption describe email example explain fact headline know line
    message note notification people poem post question remind say sentence sign slogan story
    subject subtitle tagline tell text tip title tweet write"""
)


class Prompt(Control):
    """What to write, with any context. Beside rewrite or facts, how to write it."""

    purpose = "Meaning"
    example = "A headline for a shop that mends bikes"
    say = 1.5
    threshold = None  # nothing can check a prompt
    has_subject, given = True, ""

    def __init__(self, text: str) -> None:
        super().__init__(text.strip())
        if not self.value:
            raise InputError(f"say what to write, as in prompt={self.example}")
        if len(self.value.split()) > MOST_WORDS or len(self.value) > MOST_CHARACTERS:
            raise InputError(
                f"a prompt has at most {MOST_WORDS:,} words and {MOST_CHARACTERS:,} characters. "
                "Shorten it."
            )

    def within(self, others: Sequence[Control], bundle: Bundle) -> Control:
        """Beside a source or facts, it says how to write, and names no subject."""
        own, asked = copy.copy(self), Brief.joined([other.brief() for other in others])
        own.has_subject = not (asked.source or asked.facts)
        own.given = "\n".join(asked.words)
        return own

    def score(self, texts: Sequence[str]) -> list[float]:
        return [-self._cost(text) if self.has_subject else 0 for text in texts]

    def _cost(self, text: str) -> int:
        subject = content(self.value) - ABOUT_THE_TEXT
        missing = min(len(subject), MOST_SUBJECT_WORDS) - len(subject & content(text))
        found = detail_differences(self.value, text, self.given)
        invented = sum(d.change != "dropped" and d.kind in ("number", "date") for d in found)
        return max(missing, 0) + INVENTED * invented

    def brief(self) -> Brief:
        return Brief("prompt", prompt=self.value)

    def setup(self, bundle: Bundle) -> None:
        if not bundle.writer:
            raise InputError(
                "only a writer can follow a prompt, and this request has none. Name one with "
                "--writer, or use the model english with its default writer."
            )
