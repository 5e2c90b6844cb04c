"""The shipped models on their dev sets."""

from ctrlgen.eval.harness import render
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.task import Options, Row
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.methods.tuned import TUNED
from ctrlgen.eval.tasks import e2e_dev, english_dev, facts, infill, style

DEFAULT = sampler("default", "ctrlgen")
# A task such as pos-fast runs the method that its name ends in.
BY_ENDING = {
    "fast": sampler("fast", preset="fast"),
    "best": sampler("best", preset="best"),
    "guidance": sampler(
        "guidance", decoder="diffusion", hints=False, guidance_slack=0, best_of=1, repair=0
    ),
}


def dev_page(options: Options) -> Page:
    model = options.page
    tasks = {"e2e": e2e_dev.TASKS, "english": english_dev.TASKS}[model]
    rows = [Row(task, BY_ENDING.get(task.name.split("-")[-1], DEFAULT)) for task in tasks]
    return Page(
        f"`{model}` on dev targets",
        f"quality-{model}",
        "evaluation.md#columns",
        rows,
        render.all_tasks,
    )


def facts_page(_: Options) -> Page:
    title, rows = "Meaning representations under `facts`", [Row(t, DEFAULT) for t in facts.TASKS]
    return Page(title, "quality-facts", "evaluation.md#facts", rows)


def stories_page(_: Options) -> Page:
    rows = [
        Row(infill.DEV, DEFAULT),
        Row(infill.TAGS, DEFAULT),
        Row(infill.ORDER, sampler("surest", "surest first, the default", best_of=1)),
        Row(infill.ORDER, sampler("random", "at random", best_of=1, surest_first=False)),
    ]
    return Page("Results on stories", "story-quality", "evaluation.md#stories", rows)


def tuning_page(_: Options) -> Page:
    title, rows = "Tuning `english` on a small corpus", [Row(t, TUNED) for t in style.TASKS]
    return Page(title, "tuning-quality", "evaluation.md#tuning", rows)
