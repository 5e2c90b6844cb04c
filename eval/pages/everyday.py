"""Everyday requests, beside what a user would pick instead."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ctrlgen.eval.data import MissingDataError
from ctrlgen.eval.harness import render
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.scoring import Line
from ctrlgen.eval.harness.task import Method, Options, Prepared, Row, Task
from ctrlgen.eval.markdown import table
from ctrlgen.eval.methods.masked import masked_drafts
from ctrlgen.eval.methods.mending import mending
from ctrlgen.eval.methods.plain import plain_drafts, plain_writer
from ctrlgen.eval.methods.prompted import free_drafts, retrying
from ctrlgen.eval.methods.writer_alone import writer_alone
from ctrlgen.eval.pages.benchmarks import baselines, ours
from ctrlgen.eval.tasks import documents, passages, per_minute
from ctrlgen.eval.tasks.everyday import CAREFUL, CHARS, JOBS, TAGGED

ABOUT = """\
*Met and usable* is the headline: the first answer meets every control, and the person who asked
would publish it unchanged. It and *wrong but called satisfied* are model-labelled, blind."""
POOLED = ("met", "met and usable", "wrong but called satisfied")
NO_PROMPT = ("products", "shortening", "paraphrase", "careful-shortening")  # these need no writer


def _layout(lines: Sequence[Line], options: Options) -> Iterator[str]:
    """First the seven jobs together, for each method that has run on them all."""
    jobs, rows = [line for line in lines if any(line.row.task.name == j.name for j in JOBS)], []
    for label in dict.fromkeys(line.label for line in jobs):
        if len(own := [line for line in jobs if line.label == label]) == len(JOBS):
            rows.append({"Method": label} | {name: _pooled(own, name) for name in POOLED})
    yield from ["## The seven jobs together", table(rows)] if rows else []
    yield from render.by_task(lines, options)


def _pooled(lines: Sequence[Line], name: str) -> str:
    figures = [line.figures[name] for line in lines if name in line.figures]
    if not figures or not all(figure.known for figure in figures):
        return "–"
    return str(replace(figures[0], counts=np.vstack([figure.counts for figure in figures])))


def _by_server(task: Task, options: Options) -> Prepared:
    if "://" not in (options.writer or ""):
        raise MissingDataError("this row needs a chat server. Name one with WRITER=URL#MODEL.")
    return ours(options, options.writer).prepare(task, options)


def _with_few_tries() -> Iterator[Method]:
    """`generate` reads the examples again for each try, so there a second one cannot pay."""
    for name, drafts in {"prompted": free_drafts, "masked": masked_drafts}.items():
        plain = partial(plain_drafts, masked=name == "masked")
        yield retrying(f"{name}-transformers", plain, 1, plain_writer)
        yield from (retrying(f"{name}-{tries}", drafts, tries) for tries in (1, 4))


def page(options: Options) -> Page:
    rows = []
    for task in (*JOBS, CAREFUL, CHARS):
        rows += [Row(task, ours(options, options.writer)), *baselines(task)]
        rows += [Row(task, ours(options, "none", "no-writer"))] * (task.name in NO_PROMPT)
        rows += [Row(task, writer_alone(options.writer, options.preset))] * (task is not CHARS)
    methods = ours(options, options.writer), *_with_few_tries()
    rows += [Row(per_minute.TASK, method) for method in methods]
    # A server gives no logits, so its row shows what the Diffusion-LM's edits alone can do.
    rows.append(Row(CHARS, Method("server", "ctrlgen, from a server's drafts", _by_server)))
    # A baseline could only retry by the tagger's verdict, and a judge may not choose samples.
    rows += [Row(task, ours(options, options.writer)) for task in TAGGED]
    for task in passages.TASKS:
        rows += [Row(task, ours(options, options.writer)), *baselines(task, masked=False)]
    rows.append(Row(documents.TASK, mending(options.writer, options.preset)))
    rows += baselines(documents.TASK, masked=False)
    method = "evaluation.md#everyday-requests"
    return Page("Everyday requests", "quality-everyday", method, rows, _layout, about=ABOUT)
