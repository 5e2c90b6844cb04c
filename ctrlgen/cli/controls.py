"""List what can be asked of a model, with examples."""

import argparse
import re
import shlex
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlgen.cli.options import add_model, add_plugin, load_model, settle_model
from ctrlgen.errors import CtrlgenError, InputError
from ctrlgen.files.derived import derived_text
from ctrlgen.files.locate import shipped_models
from ctrlgen.sampling.specs import installed

if TYPE_CHECKING:
    from ctrlgen.jobs.catalogue import Entry
    from ctrlgen.lm import DiffusionLM

DOWNLOADS = ("classifier",)  # trying their examples would fetch a model
PACKAGES = ("ctrlgen", "ctrlgen.controls", "ctrlgen.classifiers")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_plugin(parser)


def run(args: argparse.Namespace) -> int:
    """Trying each example takes the model, so the list of a shipped one is kept on disk."""
    points = (point for found in installed().values() for point in found)
    has_plugins = not all(point.value.startswith("ctrlgen.") for point in points)
    if settle_model(args) in shipped_models() and not (has_plugins or args.device):
        sources = [args.model.encode(), *_installation()]
        print(derived_text("controls", sources, partial(_listing, args)))
    else:
        print(_listing(args))
    return 0


def _installation() -> Iterator[bytes]:
    """The name, size and time of each of our own files, the shipped models' among them."""
    for spec in filter(None, map(find_spec, PACKAGES)):
        for path in sorted(Path(spec.origin or "").parent.rglob("*")):
            if path.is_file() and path.suffix != ".pyc":
                yield repr((path, path.stat().st_size, path.stat().st_mtime_ns)).encode()


def _listing(args: argparse.Namespace) -> str:
    from ctrlgen.jobs.catalogue import catalogue

    lm = load_model(args)
    words = len(lm.bundle.vocabulary.words)
    blocks = [f"{args.model}: {words:,} words, sentences of up to {lm.bundle.max_length} tokens"]
    for purpose, entries in groupby(catalogue(lm.bundle), lambda entry: entry.purpose):
        blocks.append(purpose.upper())
        for entry in entries:
            blocks.append("\n".join([entry.name, *map(_indented, filter(None, _lines(lm, entry)))]))
    blocks.append(
        "A scope holds a control to some sentences or lines: each:words=8-12, 2:…, last:…"
    )
    return "\n\n".join(blocks)


def _indented(line: str) -> str:
    if line.startswith("--control"):  # left whole, to be pasted
        return f"  {line}"
    return textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="      ")


def _lines(lm: "DiffusionLM", entry: "Entry") -> list[str]:
    if entry.error:
        advice = f" Or pass --model {entry.other_model}." if entry.other_model else ""
        return [entry.summary, f"not available: {entry.error}{advice}"]
    values = _candidates(entry.example, entry.choices, lm.bundle.max_length)
    example = _example(lm, [f"{entry.name}={value}" for value in values if value])
    return [entry.summary, example, *entry.choice_lines()]


def _candidates(example: str, choices: Mapping[str, Sequence[str]], room: int) -> Iterator[str]:
    """A control's own example, then that with smaller numbers, then this model's own values."""
    yield example
    yield re.sub(r"\d+", lambda number: str(min(int(number[0]), max(1, room // 2))), example)
    for heading, values in choices.items():
        for value in values[:1]:
            yield from (value, f"{heading}:{value}", f"1,2,{value}")


def _example(lm: "DiffusionLM", specs: Sequence[str]) -> str:
    """The first spec that this model accepts, or the reason why it accepts none."""
    refusals = []
    for spec in dict.fromkeys(specs):
        try:
            if spec.partition("=")[0] not in DOWNLOADS:
                with warnings.catch_warnings(action="ignore"):
                    lm.plan(spec)
            return f"--control {shlex.quote(spec)}"
        except InputError as error:
            refusals.append(f"its example does not suit this model: {error}")
        except CtrlgenError as error:
            return f"not available: {error}"
    return refusals[0] if refusals else ""
