"""Misses and wrong refusals, on random combinations of exact controls."""

from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.task import Options, Row
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.tasks.combinations import TASKS


def page(options: Options) -> Page:
    ours = sampler("ours", "ctrlgen", preset=options.preset, note=f"{options.preset} preset")
    rows = [Row(task, ours) for task in TASKS]
    return Page(
        "Combinations of exact controls", "combinations", "evaluation.md#combinations", rows
    )
