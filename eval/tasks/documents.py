"""Sentences that break a house style, in the READMEs of pinned Python packages."""

import hashlib
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import distributions

from ctrlgen import Brief
from ctrlgen.documents.cells import source_of
from ctrlgen.documents.document import Document
from ctrlgen.documents.markdown import read_markdown
from ctrlgen.eval.benchmarks.house_style import DAMAGED, STYLE, Case, one_line
from ctrlgen.eval.data import MissingDataError, cache_folder
from ctrlgen.eval.figures import Figure, Figures
from ctrlgen.eval.goals import Instruction, Target
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.readings import labels
from ctrlgen.eval.tasks.benchmark import INPUTS, benchmark, checked, exactly
from ctrlgen.eval.tasks.everyday import FOLDER
from ctrlgen.sampling.registry import parse_control

SENTENCES = {"test": 100, "tuning": 30}
KEEP = "Keep its links and code exactly."


def readmes(half: str) -> Iterator[str]:
    """From the installed packages, or from a folder that holds just the pinned versions."""
    pins, folder = FOLDER / half / "documents.txt", cache_folder() / "documents"
    for pin in pins.read_text("utf-8").split():
        name, version = pin.split("==")
        found = distributions(name=name, path=[str(folder), *sys.path])
        if not (package := next((one for one in found if one.version == version), None)):
            command = shlex.join(["pip", "install", "--no-deps", f"-t{folder}", f"-r{pins}"])
            raise MissingDataError(f"the README of {pin} is not here. Fetch it with: {command}")
        yield package.metadata.get_payload()  # type: ignore[attr-defined]


def sentences_in(source: str) -> dict[Case, int]:
    """Each sentence outside the headings, with its index in the document."""
    document, starts, at = Document(source, read_markdown), {}, 0
    for block in document.blocks:
        starts[id(block)], at = at, at + len(source_of(block))
    found = {}
    for index, one in enumerate(document.sentences):
        start = starts[id(one.block)] + len(source_of(one.block[: one.start]))
        if not one.is_heading:
            found[Case(source, start, start + len(source_of(one.cells)))] = index
    return found


@cache
def _breaking(half: str) -> dict[str, Case]:
    """By their text, so that a sentence that is repeated counts once."""
    cases = (case for source in readmes(half) for case in sentences_in(source))
    return {one_line(c.sentence): c for c in cases if not c.is_in_style(c.sentence)}


def targets(half: str) -> list[Target]:
    cases = _breaking(half)
    texts = cases.keys() - (_breaking("tuning") if half == "test" else ())
    order = sorted(texts, key=lambda text: hashlib.sha256(text.encode()).digest())
    return [target(cases[text]) for text in order[: SENTENCES[half]]]


def target(case: Case) -> Target:
    text = one_line(case.sentence)
    wishes = [wish for spec in STYLE for wish in parse_control(spec).brief().requirements]
    brief = Brief(
        "split" if case.is_too_long(text) else "edit",
        source=text,
        requirements=(*wishes, *[KEEP] * bool(case.fixed(text))),
        max_pieces=320,  # for the URLs
    )
    shown = " | ".join([f"rewrite={text}", *STYLE])
    return Target(
        exactly(case.is_mended_by),
        controls=STYLE,
        instruction=Instruction(brief=brief),
        context=shown,
        quoted=[text],
        name=text,  # only the tuning page prints samples, and it is not committed
        data=case,
    )


def _readable(target: Target, text: str) -> str:
    """A copy of the source is no answer. It is not read, since a label is kept with its text."""
    return "" if (line := one_line(text)) in (DAMAGED, *target.quoted) else line


def _intact(outputs: Outputs) -> Figures:
    intact = (target.data.is_intact(text) for target, text in outputs.pairs)
    return {"no other byte changed": Figure.mean(intact)}


def _usable_of_met(outputs: Outputs) -> Figures:
    pairs = zip(labels("usable", outputs.edited(_readable), INPUTS), checked(outputs), strict=False)
    return {"usable, of those met": Figure.mean(usable for usable, met in pairs if met)}


_TASK = benchmark(
    "house-style",
    partial(targets, "test"),
    partial(targets, "tuning"),
    [_intact],
    ["usable", "wrong"],
    readable=_readable,
    title="A house style, in Markdown documents",
)
TASK = replace(_TASK, readings=[*_TASK.readings, _usable_of_met])
