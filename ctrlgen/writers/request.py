"""A request to a writer, and the chat that puts it. The wording is in `instructions.toml`."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

Job = Literal["prompt", "facts", "paraphrase", "shorten", "change"]
Message = dict[str, str]

# Put inside a chat marker that a user typed, this invisible character makes it ordinary text.
ESCAPE = "\N{ZERO WIDTH SPACE}"
# The markers of the common chat formats. A server does not tell us its model's own.
_MARKER = (
    r"<[|｜]|\[/?(?:INST|SYSTEM_PROMPT|TOOL_[A-Z]+)\]|<</?SYS>>"
    r"|</?(?:s|bos|eos|think|tool_\w{1,20}|(?:start|end)_of_\w{1,20})>"
)


@dataclass(frozen=True)
class WriterRequest:
    """The kind of job, and the user's fields for it.

    `prompt` is what to write or, beside a `source` or `facts`, how. `requirements` are the other
    controls in words, such as "At most 60 characters." Unless `multiline`, a draft is one line.
    `max_pieces` is where a draft is cut off, in the writer's tokens.
    """

    job: Job
    prompt: str = ""
    source: str = ""
    facts: tuple[tuple[str, str], ...] = ()
    requirements: tuple[str, ...] = ()
    multiline: bool = False
    max_pieces: int = 64

    @property
    def given(self) -> str:
        """Everything that the user typed."""
        facts = (f"{field}: {value}" for field, value in self.facts)
        return "\n".join([self.source, self.prompt, *facts, *self.requirements])

    @property
    def temperature(self) -> float:
        return _instructions()[self.job]["temperature"]

    def emptied(self) -> "WriterRequest":
        """A request whose chat opens as this one's does, up to the user's own text."""
        return replace(self, prompt="", source="", facts=(), requirements=())


def messages(request: WriterRequest, markers: Iterable[str] = ()) -> list[Message]:
    """The job's instruction, its worked examples as past turns, and then the request."""
    job = _instructions()[request.job]
    chat = [{"role": "system", "content": job["instruction"]}]
    for example in job["examples"]:
        fields = {name: value for name, value in example.items() if name != "answer"}
        fields["facts"] = tuple(fields.get("facts", {}).items())
        chat.append({"role": "user", "content": _turn(WriterRequest(request.job, **fields))})
        chat.append({"role": "assistant", "content": example["answer"]})
    return [*chat, {"role": "user", "content": escape_markers(_turn(request), markers)}]


def escape_markers(text: str, markers: Iterable[str] = ()) -> str:
    """`text` with the common chat markers, and these, broken so that no tokenizer finds them."""
    pattern = "|".join([_MARKER, *(re.escape(marker) for marker in markers if marker in text)])
    return re.sub(f"(?s)(?=(?:{pattern}))(.)", rf"\1{ESCAPE}", text)


def _turn(request: WriterRequest) -> str:
    """The lines of the job's template, less those whose field is empty."""
    fields = {
        "prompt": request.prompt.strip(),
        "source": request.source.strip(),
        "facts": "; ".join(f"{field}: {value}" for field, value in request.facts),
        "requirements": " ".join(request.requirements),
    }
    empty = [f"{{{name}}}" for name, value in fields.items() if not value]
    template = _instructions()[request.job]["template"]
    lines = [line for line in template if not any(name in line for name in empty)]
    return "\n".join(line.format_map(fields) for line in lines)


@cache
def _instructions() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("instructions.toml").read_text("utf-8"))
