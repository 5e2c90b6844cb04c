"""Scored lines as Markdown."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from ctrlgen.eval.harness.saved import hide
from ctrlgen.eval.harness.scoring import Change, Line, changes
from ctrlgen.eval.harness.task import Options
from ctrlgen.eval.markdown import Cells, cells, escape, overview, size, table

Layout = Callable[[Sequence[Line], Options], Iterable[str]]  # gives the blocks of a page's body
PUBLISHED = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))
PARTS = ("success", "text", "cost")


def heading(title: str, target: str, method: str) -> str:
    return f"# {title}\n\nWritten by `make {target}`, by [this method](../../docs/{method})."


def origins(lines: Sequence[Line], skipped: Mapping[str, str]) -> str:
    """The weights, the machine and the judges, each stated once."""
    runs = {f"{line.row.task.name}.{line.row.method.name}": line.run for line in lines if line.run}
    judges = {labeller.name() for line in lines for labeller in line.outputs.labellers}
    judges |= {line.outputs.teacher.name for line in lines if line.outputs.teacher}
    by_model = defaultdict[str, dict[str, str]](dict)
    for name, run in runs.items():
        by_model[run.weights.partition(" ")[0]][name] = run.weights
    facts = {
        "Weights": [item for rows in by_model.values() for item in _with_exceptions(rows)],
        "Machine": _with_exceptions({name: run.machine for name, run in runs.items()}),
        "Judges": sorted(judges),
        **{f"Skipped {name}": [reason.removesuffix(".")] for name, reason in skipped.items()},
    }
    return _bullets(f"{name}: {'; '.join(items)}." for name, items in facts.items() if items)


def _with_exceptions(values: Mapping[str, str]) -> list[str]:
    """The rows' commonest value, then each other value with its rows."""
    ranked = [value for value, _ in Counter(values.values()).most_common() if value]
    rows = {value: ", ".join(row for row in values if values[row] == value) for value in ranked}
    return ranked[:1] + [f"{value} for {rows[value]}" for value in ranked[1:]]


def all_tasks(lines: Sequence[Line], options: Options) -> Iterator[str]:
    """A layout for one method a task: the tasks are the rows."""
    yield overview("Task", [(line.row.task.name, line.outputs, line.figures) for line in lines])
    yield escape(lines[0].row.task.note(lines[0].outputs))


def by_task(lines: Sequence[Line], options: Options) -> Iterator[str]:
    """A layout with a table for each task, and a row for each method."""
    for group in _groups(lines):
        task, outputs = group[0].row.task, group[0].outputs
        published = PUBLISHED.get(options.page, {}).get(task.name, {})
        rows = [{"Method": line.label} | _cells(line) for line in group]
        for label, figures in published.items() if options.split == "test" else ():
            rows.append(
                {"Method": f"{label} (published)"} | {k: str(v) for k, v in figures.items()}
            )
        notes = {
            f"{line.label}: {line.run.note}.": 0 for line in group if line.run and line.run.note
        }
        yield from (f"## {task.title or task.name}", table(rows), escape(task.note(outputs)))
        yield _bullets([*standings(group), *notes])
        if shown := outputs.pairs[: task.shown]:
            samples = [{"Input": t.name, "First samples, unpicked": hide(t, x)} for t, x in shown]
            yield table([{head: cell for head, cell in row.items() if cell} for row in samples])


def paired(lines: Sequence[Line], options: Options) -> Iterator[str]:
    """A layout that gives each row's difference from its task's first row."""
    for first, *rest in _groups(lines):
        rows = [{"Method": first.label} | _cells(first)]
        for line in rest:
            if first.run and line.run and line.row.method != first.row.method:
                row = {"Method": line.label} | _cells(line)
                for name, change in changes(line.row, first.run, line.run, options).items():
                    value = change.after.style.format(change.after.value)
                    row[name] = f"{value}; {change.difference} {change.verdict}"
                rows.append(row)
        yield from (f"## {first.row.task.title or first.row.task.name}", table(rows))


def comparison(found: Mapping[str, Mapping[str, Change]]) -> str:
    rows = [
        {
            "Row": row,
            "Figure": name,
            "Before": change.before.style.format(change.before.value),
            "After": change.after.style.format(change.after.value),
            "Difference (95% interval)": change.difference,
            "Verdict": change.verdict,
        }
        for row, figures in found.items()
        for name, change in figures.items()
    ]
    worse = "; ".join(f"{r['Row']}: {r['Figure']}" for r in rows if r["Verdict"] == "worse")
    return f"{table(rows)}\n\nOf {len(rows)} figures, these are worse: {escape(worse) or 'none'}."


def standings(lines: Sequence[Line]) -> Iterator[str]:
    """The figures in which each baseline beats the first method, by their values alone."""
    first = [line for line in lines if line.run and line.row.method == lines[0].row.method]
    for line in lines if lines[0].row.method.kind == "ours" else ():
        if line.row.method.kind == "baseline":
            ours = next((one for one in first if size(one.outputs) == size(line.outputs)), first[0])
            ahead = [
                name
                for name, figure in line.figures.items()
                if figure.known and (mine := ours.figures.get(name)) and mine.known
                if figure.style.better * (figure.value - mine.value) > 1e-9
            ]
            yield f"{line.label} beats {ours.label} in: {'; '.join(ahead) or 'no figure'}."


def _groups(lines: Sequence[Line]) -> Iterator[list[Line]]:
    return (list(group) for _, group in groupby(lines, lambda line: line.row.task.name))


def _cells(line: Line) -> Cells:
    return (size(line.outputs) if line.outputs.generations else {}) | cells(line.figures, *PARTS)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {escape(item)}" for item in items)
