"""List what can be asked of a model, with examples."""

import argparse
import re
import shlex
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlgen.cli.options import add_model, load_model
from ctrlgen.errors import CtrlgenError, InputError
from ctrlgen.files.defaults import only_model_with

if TYPE_CHECKING:
    from ctrlgen.lm import DiffusionLM

PURPOSES = ("Size", "Words", "Letters", "Your own text", "Meaning", "Syntax")  # then any others
OWN_EXAMPLES = {"wordlist": str(Path(__file__).with_name("easy-words.txt"))}
DOWNLOADS = ("classifier",)  # trying their examples would fetch a model

add_arguments = add_model


def run(args: argparse.Namespace) -> int:
    from ctrlgen.sampling.registry import control_names

    lm = load_model(args)
    words = len(lm.bundle.vocabulary.words)
    print(f"{args.model}: {words:,} words, texts of up to {lm.bundle.max_length} tokens")
    listing: dict[str, dict[str, list[str]]] = {purpose: {} for purpose in PURPOSES}
    for name in control_names(lm.bundle):
        purpose, lines = _entry(lm, name)
        listing.setdefault(purpose, {})[name] = lines
    for purpose, entries in listing.items():
        if entries:
            print(f"\n{purpose.upper()}")
        for name, lines in entries.items():
            print(f"\n{name}", *map(_indented, filter(None, lines)), sep="\n")
    return 0


def _indented(line: str) -> str:
    if line.startswith("--control"):  # left whole, to be pasted
        return f"  {line}"
    return textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="      ")


def _entry(lm: "DiffusionLM", name: str) -> tuple[str, list[str]]:
    """A control's purpose, and the lines about it."""
    from ctrlgen.control import Control, blame
    from ctrlgen.sampling.registry import control_class

    kind, lines = Control, []
    try:
        kind = control_class(name, lm.bundle)
        lines.append((kind.__doc__ or "").strip().partition("\n")[0])
        with blame(name):
            choices = kind.choices(lm.bundle, name)
        values = _candidates(OWN_EXAMPLES.get(name, kind.example), choices, lm.bundle.max_length)
        lines.append(_example(lm, [f"{name}={value}" for value in values if value]))
        lines += [f"{heading}: {', '.join(values)}" for heading, values in choices.items()]
    except CtrlgenError as error:
        owner = only_model_with(name)
        lines.append(f"not available: {error}" + f" Or pass --model {owner}." * bool(owner))
    return kind.purpose, lines


def _candidates(example: str, choices: Mapping[str, Sequence[str]], room: int) -> Iterator[str]:
    """A control's own example; then that in small, and values that this model offers."""
    yield example
    yield re.sub(r"\d+", lambda number: str(min(int(number[0]), max(1, room // 2))), example)
    for heading, values in choices.items():
        for value in values[:1]:
            yield from (value, f"{heading}:{value}", f"1,2,{value}")


def _example(lm: "DiffusionLM", specs: Sequence[str]) -> str:
    """The first that this model takes."""
    refusals = []
    for spec in dict.fromkeys(specs):
        try:
            if spec.partition("=")[0] not in DOWNLOADS:
                with warnings.catch_warnings(action="ignore"):
                    lm.plan(spec)
            return f"--control {shlex.quote(spec)}"
        except InputError as error:
            refusals.append(f"its example does not suit this model: {error}")
    return refusals[0] if refusals else ""
