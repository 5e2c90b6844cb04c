"""What a writer is asked for, and the chat that asks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ctrlgen.writers.instructions import Instructions, Job, instructions

Message = dict[str, str]

REMEMBERED = 12  # lines of a passage, so that its time grows only in proportion to its length
# Put inside a chat marker that a user typed, this invisible character makes it ordinary text.
ESCAPE = "\N{ZERO WIDTH SPACE}"
# The markers of the common chat formats. A server does not tell us its model's own.
_MARKER = (
    r"<[|｜]|\[/?(?:INST|SYSTEM_PROMPT|TOOL_[A-Z]+)\]|<</?SYS>>"
    r"|</?(?:s|bos|eos|think|tool_\w{1,20}|(?:start|end)_of_\w{1,20})>"
)


@dataclass(frozen=True)
class Brief:
    """What a control tells the writer. Every field may be left out.

    The briefs of a request's controls are joined into one.
    """

    job: Job | None = None  # chooses the instruction and the examples
    prompt: str = ""  # what to write; or beside a `source` or `facts`, how
    source: str = ""
    facts: tuple[tuple[str, str], ...] = ()
    template: str = ""  # a text with gaps
    requirements: tuple[str, ...] = ()  # sentences, such as "At most 60 characters."
    words: tuple[str, ...] = ()  # that the text is asked to hold, and that are so not invented
    keep: tuple[tuple[str, ...], ...] = ()  # a word of each is in whatever the writer decodes
    multiline: bool = False  # whether a draft may have several lines
    max_pieces: int = 80  # of the writer's tokens, after which a draft is cut off
    # A passage's answer has so many lines, a sentence or a verse each. A draft is the next one.
    lines: int = 0
    before: tuple[str, ...] = ()  # the lines that are written
    after: str = ""  # the user's own line that follows the draft

    @classmethod
    def requiring(cls, sentence: str, words: Iterable[str] = ()) -> "Brief":
        return cls(requirements=(sentence,), words=tuple(words))

    @classmethod
    def joined(cls, briefs: Sequence["Brief"]) -> "Brief":
        """A job on a source or facts comes first, and "prompt" last: it then says how to write."""
        jobs = [brief.job for brief in briefs if brief.job]
        jobs.sort(key=lambda job: (job == "prompt", job == "infill"))
        return cls(
            job=jobs[0] if jobs else None,
            prompt=" ".join(brief.prompt for brief in briefs if brief.prompt),
            source=" ".join(brief.source for brief in briefs if brief.source),
            template=" ".join(brief.template for brief in briefs if brief.template),
            facts=sum((brief.facts for brief in briefs), ()),
            requirements=sum((brief.requirements for brief in briefs), ()),
            words=sum((brief.words for brief in briefs), ()),
            keep=sum((brief.keep for brief in briefs), ()),
            multiline=any(brief.multiline for brief in briefs),
            max_pieces=max((brief.max_pieces for brief in briefs), default=cls.max_pieces),
            lines=sum(brief.lines for brief in briefs),
            before=sum((brief.before for brief in briefs), ()),
            after=" ".join(brief.after for brief in briefs if brief.after),
        )

    @property
    def needs_writer(self) -> bool:
        """Whether it says what the text should mean."""
        return bool(self.prompt) or self.job not in (None, "infill")

    @property
    def given(self) -> str:
        """Everything that the user typed."""
        facts = (f"{field}: {value}" for field, value in self.facts)
        typed = self.source, self.prompt, self.template.replace("___", " "), *facts
        return "\n".join([*typed, *self.requirements, *self.before, self.after])

    @property
    def opening(self) -> str:
        """The answer so far, or as much of its end as the writer is shown."""
        return "".join(f"{line}\n" for line in self.before[-REMEMBERED:])

    @property
    def cue(self) -> str:
        """The requirements again, just before their line, where a small model heeds them more."""
        is_cued = self.requirements and self.instructions.cued
        return f"({' '.join(self.requirements)})\n" if is_cued else ""

    @property
    def instructions(self) -> Instructions:
        return instructions()[self.job or "prompt"]

    def emptied(self) -> "Brief":
        """A brief whose chat opens as this one's does, up to the user's own text."""
        return Brief(self.job)


def messages(brief: Brief, markers: Iterable[str] = (), cued: bool = False) -> list[Message]:
    """The job's instruction, its worked examples as past turns, and then the request."""
    chat = [{"role": "system", "content": brief.instructions.instruction}]
    for example in brief.instructions.examples:
        fields = {name: value for name, value in example.items() if name != "answer"}
        fields["facts"] = tuple(fields.get("facts", {}).items())
        shown = Brief(brief.job, **fields)
        answer = shown.opening + shown.cue * cued + example["answer"].removeprefix(shown.opening)
        chat.append({"role": "user", "content": _turn(shown)})
        chat.append({"role": "assistant", "content": answer})
    return [*chat, {"role": "user", "content": escape_markers(_turn(brief), markers)}]


def continuing(brief: Brief) -> list[Message]:
    """For a writer that cannot be given the opening of its own answer, such as a server."""
    if not brief.lines:
        return messages(brief)
    *chat, request = messages(brief)
    so_far = f"The lines so far:\n{escape_markers(brief.opening)}" * bool(brief.before)
    asked = f"{so_far}Reply with the {'next' if brief.before else 'first'} line alone."
    return [*chat, {**request, "content": f"{request['content']}\n{asked}"}]


def escape_markers(text: str, markers: Iterable[str] = ()) -> str:
    """`text` with the common chat markers, and these, broken so that no tokenizer finds them."""
    pattern = "|".join([_MARKER, *(re.escape(marker) for marker in markers if marker in text)])
    return re.sub(f"(?s)(?=(?:{pattern}))(.)", rf"\1{ESCAPE}", text)


def _turn(brief: Brief) -> str:
    """The lines of the job's template, less those whose field is empty."""
    fields = {
        "prompt": brief.prompt.strip() or ("" if brief.job else "A sentence"),
        "source": brief.source.strip(),
        "template": brief.template,
        "after": brief.after,
        "words": ", ".join(dict.fromkeys(brief.words)),
        "facts": "; ".join(f"{field}: {value}" for field, value in brief.facts),
        "requirements": " ".join(brief.requirements),
        "lines": str(min(len(brief.before), REMEMBERED) + brief.lines - len(brief.before)),
        "next": str(min(len(brief.before), REMEMBERED) + 1),
    }
    empty = [f"{{{name}}}" for name, value in fields.items() if not value]
    template = brief.instructions.template
    lines = [line for line in template if not any(name in line for name in empty)]
    return "\n".join(line.format_map(fields) for line in lines)
