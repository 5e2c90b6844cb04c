"""A results page: generating the chosen rows, scoring all the saved ones, and writing it out."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ctrlgen import CtrlgenError
from ctrlgen.errors import unknown
from ctrlgen.eval.data import MissingDataError
from ctrlgen.eval.harness import render
from ctrlgen.eval.harness.runner import run
from ctrlgen.eval.harness.saved import load, save
from ctrlgen.eval.harness.scoring import Line, changes, others, score, shared
from ctrlgen.eval.harness.task import Options, Row, Task
from ctrlgen.files.atomic import write_atomically


class Page(NamedTuple):
    title: str
    target: str  # of make
    method: str  # the place in docs/ that explains it
    rows: Sequence[Row]  # within a task, the first is the one that the others are compared with
    layout: render.Layout = render.by_task
    generated: str = "all"  # the default of --rows
    about: str = ""  # more Markdown for its top


def publish(page: Page, options: Options) -> list[Line]:
    """With --against, it prints a comparison of the chosen rows, and writes no page."""
    rows = [Row(_adjusted(task, page.rows[0].task, options), method) for task, method in page.rows]
    tasks = _chosen("task", options.tasks, [row.task.name for row in rows])
    methods = _chosen("row", options.rows or page.generated, [row.method.name for row in rows])
    chosen = [row for row in rows if row.task.name in tasks and row.method.name in methods]
    _generate(chosen, options)
    if options.against:
        print(_comparison(chosen or [row for row in rows if row.task.name in tasks], options))
        return []
    lines, skipped = [], {}
    for name in dict.fromkeys(row.task.name for row in rows):
        try:
            scoring = replace(options, reread=options.reread and name in tasks)
            lines += _lines([row for row in rows if row.task.name == name], scoring)
        except MissingDataError as error:
            skipped[name] = str(error)
    if not lines:
        nothing = f"{options.out} holds no generations of {options.page} to score."
        raise CtrlgenError(next(iter(skipped.values()), nothing))
    body = page.layout(lines, options)
    path = options.out / f"{options.page}.md"
    top = [render.heading(page.title, page.target, page.method), page.about]
    top += ["**These are the tuning inputs.**"] * (options.split == "tuning")
    blocks = [*top, render.origins(lines, skipped), *body]
    write_atomically({path: "\n\n".join(filter(None, blocks)) + "\n"})
    print(f"Wrote {path}", file=sys.stderr)
    if options.paired:
        print(*render.paired([x for x in lines if x.row.task.name in tasks], options), sep="\n\n")
    return lines


def _adjusted(task: Task, first: Task, options: Options) -> Task:
    """--model replaces the page's main model, which is that of its first task."""
    inputs = options.inputs or (task.inputs if options.profile == "quick" else None)
    model = options.model if options.model and task.model == first.model else task.model
    teacher = task.teacher and (options.teacher or task.teacher)
    task = replace(task, inputs=inputs, model=model, teacher=teacher)
    if options.samples:
        task = replace(task, samples=min(task.samples, options.samples), varied=0)
    return task.for_tuning(inputs) if options.split == "tuning" else task


def _chosen(kind: str, given: str, names: Iterable[str]) -> set[str]:
    """The names that a flag selects. `e2e` also selects `e2e.pos`."""
    aliases = {name: {name, name.partition(".")[0], "all"} for name in names}
    known, words = {"none"}.union(*aliases.values()), set(given.lower().replace(",", " ").split())
    for word in words - known:
        raise unknown(kind, word, known)
    return {name for name in aliases if aliases[name] & words}


def _generate(rows: Sequence[Row], options: Options) -> None:
    work, seconds = [], 0.0
    for task, method in rows:
        try:
            (chosen, varied), saved = task.chosen(), load(task, method.name, options)
        except MissingDataError as error:
            print(f"Skipped {task.name}: {error}", file=sys.stderr)
            continue
        work += [(task, method, saved)] * bool(chosen)
        if saved and saved.generations:
            samples = len(chosen) * task.samples + len(varied) * task.varied_samples
            seconds += samples * fmean(g.seconds for g in saved.generations) / options.workers
    if seconds:
        print(f"At the saved rows' pace, this takes {seconds / 60:.0f} minutes.", file=sys.stderr)
    for task, method, saved in work:
        try:
            new = run(task, method.name, method.prepare(task, options), options)
        except MissingDataError as error:
            print(f"Skipped {task.name}, {method.name}: {error}", file=sys.stderr)
            continue
        # A longer saved run stays in place if this one is just its beginning.
        old, texts = ([g.text for g in one.generations] if one else [] for one in (saved, new))
        if len(old) <= len(texts) or old[: len(texts)] != texts:
            save(new, task, method.name, options)


def _lines(rows: Sequence[Row], options: Options) -> list[Line]:
    """One task's lines."""
    runs = [(row, one) for row in rows if (one := load(row.task, row.method.name, options))]
    lines = [score(row, one, options) for row, one in runs]
    if not runs:
        rows[0].task.targets()  # so that missing data is reported
        return []
    # Where every baseline has fewer samples, the first row is also scored on just theirs.
    (row, first), rivals = runs[0], [one for row, one in runs if row.method.kind == "baseline"]
    if rivals and all(len(one.generations) < len(first.generations) for one in rivals):
        lines.insert(1, score(row, shared(first, rivals[0]), options))
    return [*lines, *others(lines[0])]


def _comparison(rows: Sequence[Row], options: Options) -> str:
    found = {}
    for row in rows:
        before = load(row.task, row.method.name, options, options.against)
        if before and (after := load(row.task, row.method.name, options)):
            found[f"{row.task.name}, {row.method.name}"] = changes(row, before, after, options)
    if not found:
        raise CtrlgenError(f"{options.against} and {options.out} have no such row in common.")
    return render.comparison(found)
