"""What a writer is told for each kind of job, and how its drafts are treated.

The wording and the values are in `instructions.toml`.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

# Those on the second line rework a source.
Job = Literal[
    "prompt", "facts", "infill", "bridge", "prose", "verse",
    "paraphrase", "shorten", "split", "edit", "change", "turn",
]  # fmt: skip


class Instructions(NamedTuple):
    instruction: str  # the system message
    template: list[str]  # the lines of a user's turn. One whose field is empty is left out
    examples: list[dict[str, Any]]  # fields of a `Brief`, and an `answer`: shown as past turns
    temperature: float
    # Added to a text's log-probability for each word, where the likeliest drafts are clipped notes.
    word_bonus: float = 0
    draft_share: float = 1  # the part of `best_of` that is drafted freely
    cued: bool = False  # a local writer sees a line's requirements again, in its own answer
    words_once: bool = False  # a word that is asked for may be decoded only once
    repaired: bool = False  # the Diffusion-LM may mend a decoded text, which has words forced in
    sparing: bool = False  # each changed word has a price, so the source's own edits compete
    trimmed: bool = False  # a draft keeps only those changes that the constraints need


@cache
def instructions() -> dict[Job, Instructions]:
    jobs: Any = tomllib.loads(files(__package__).joinpath("instructions.toml").read_text("utf-8"))
    return {job: Instructions(**fields) for job, fields in jobs.items()}
