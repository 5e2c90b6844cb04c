"""The public benchmarks, beside two baselines that get the same time."""

from ctrlgen import InputError
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.task import Options, Row
from ctrlgen.eval.methods.masked import MASKED
from ctrlgen.eval.methods.prompted import PROMPTED
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.tasks import collie, commongen, yelp
from ctrlgen.eval.teacher import GPT2
from ctrlgen.writers.pretrained import WRITER

ABOUT = """\
ctrlgen and the masked baseline are held to the constraint, and the prompted one chooses by the
exact check, so *met* alone says little. Grammar and sense are model-labelled, blind, on the first
samples. Published rows are copied from their papers, and are for all the inputs."""


def page(options: Options) -> Page:
    if (options.teacher or GPT2) == (options.writer or WRITER):
        raise InputError("the teacher may not be the writer, which would judge its own texts.")
    ours = sampler("ours", "ctrlgen", preset=options.preset, note=f"{options.preset} preset")
    exact = [Row(t, m) for t in (*collie.TASKS, commongen.TASK) for m in (ours, PROMPTED, MASKED)]
    rows = [*exact, Row(yelp.TASK, ours), Row(yelp.TASK, PROMPTED)]
    return Page("Benchmarks", "benchmarks", "benchmarks.md", rows, about=ABOUT)
