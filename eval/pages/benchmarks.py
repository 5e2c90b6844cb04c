"""The public benchmarks, beside two baselines that get the same time."""

from dataclasses import replace

from ctrlgen import InputError
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.task import Method, Options, Row, Task
from ctrlgen.eval.methods.masked import MASKED
from ctrlgen.eval.methods.prompted import PROMPTED
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.tasks import (
    collie,
    collie_paragraphs,
    commongen,
    compression,
    infill,
    webnlg,
    yelp,
)
from ctrlgen.eval.teacher import GPT2
from ctrlgen.writers.pretrained import WRITER

ABOUT = """\
ctrlgen and the masked baseline are held to the constraint, and the prompted one chooses by the
exact check, so *met* alone says little. Grammar and sense are model-labelled, blind, on the first
100 samples. Published rows are copied from their papers, and are for all the inputs."""
BASELINE_INPUTS = 50
LABELS = {"ours": "ctrlgen", "writer": "ctrlgen with the writer", "no-writer": "ctrlgen, no writer"}


def ours(options: Options, writer: str | None = None, name: str = "ours") -> Method:
    note = f"{options.preset} preset"
    return sampler(name, LABELS[name], preset=options.preset, note=note, writer=writer)


def baselines(task: Task, masked: bool = True) -> list[Row]:
    fewer = replace(task, inputs=min(task.inputs or BASELINE_INPUTS, BASELINE_INPUTS))
    return [Row(fewer, PROMPTED), *[Row(fewer, MASKED)] * masked]


def _prompted(task: Task) -> Task:
    """With the prompt that the baselines get."""
    return replace(
        task,
        targets=lambda: [*map(Target.prompted, task.targets())],
        tuning=lambda: [*map(Target.prompted, task.tuning())],
    )


def page(options: Options) -> Page:
    writer, rows = options.writer or WRITER, []
    if (options.teacher or GPT2) == writer:
        raise InputError("the teacher may not be the writer, which would judge its own texts.")
    # These have no control of meaning, so ctrlgen uses a writer only if one is named.
    for task in (*collie.TASKS, commongen.TASK, infill.GAPS):
        told = task if task in collie.TASKS else _prompted(task)  # COLLIE names no subject
        rows += [Row(told, ours(options, writer, "writer")), Row(task, ours(options))]
        rows += baselines(task, masked=task is not infill.GAPS)
    for task in (yelp.TASK, *compression.TASKS, webnlg.TASK):
        rows += [Row(task, ours(options, options.writer))]
        rows += baselines(task, masked=task in compression.TASKS)
        rows += [Row(task, ours(options, "none", "no-writer"))]
    for task in collie_paragraphs.TASKS:
        rows += [Row(task, ours(options, options.writer)), *baselines(task, masked=False)]
    return Page("Benchmarks", "benchmarks", "benchmarks.md", rows, about=ABOUT)
