"""prompt=A headline for a shop that mends bikes: what to write, in plain words.

The writer drafts from it, and ranks every candidate by log p(text | prompt).
"""

from ctrlgen import Brief, Bundle, Control, InputError

MOST_WORDS, MOST_CHARACTERS = 1000, 20_000


class Prompt(Control):
    """What to write, with any context. Beside rewrite or facts, how to write it."""

    purpose = "Meaning"
    example = "A headline for a shop that mends bikes"

    def __init__(self, text: str) -> None:
        super().__init__(text.strip())
        if not self.value:
            raise InputError(f"say what to write, as in prompt={self.example}")
        if len(self.value.split()) > MOST_WORDS or len(self.value) > MOST_CHARACTERS:
            raise InputError(
                f"a prompt has at most {MOST_WORDS:,} words and {MOST_CHARACTERS:,} characters. "
                "Shorten it."
            )

    def brief(self) -> Brief:
        return Brief("prompt", prompt=self.value)

    def setup(self, bundle: Bundle) -> None:
        if not bundle.writer:
            raise InputError(
                "only a writer can follow a prompt, and this request has none. Name one with "
                "--writer, or use the model english with its default writer."
            )
