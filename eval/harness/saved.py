"""A row's generations as they are committed: compressed, and without a benchmark's own text."""

import gzip
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from ctrlgen import InputError
from ctrlgen.eval.generations import Generation
from ctrlgen.eval.goals import Goal, PosGoal, Target, goal_of
from ctrlgen.eval.harness.task import RESULTS, Options, Reported, Task
from ctrlgen.files.atomic import write_atomically


class Run(BaseModel):
    weights: str = ""
    machine: str = ""
    note: str = ""
    reported: Reported = {}
    # By target: the specs that a tagger or parser made, since another version may make others.
    asked: dict[int, list[str]] = {}
    generations: list[Generation]
    varied: list[Generation] = []

    def targets(self, task: Task) -> list[Target]:
        """The task's targets, with the tags and trees that this run was asked for."""
        targets = list(task.targets())
        for i, specs in self.asked.items():
            goals = [*map(_as_asked, targets[i].goals, specs)]
            targets[i] = targets[i]._replace(goals=goals)
        return targets

    def edited(self, edit: Callable[[int, str], str]) -> Self:
        run = self.model_copy(deep=True)
        for generation in run.generations + run.varied:
            generation.text = edit(generation.target, generation.text)
        return run


def save(run: Run, task: Task, method: str, options: Options) -> None:
    targets = task.targets()
    run = run.edited(lambda i, text: hide(targets[i], text))
    for i in sorted({generation.target for generation in run.generations}):
        specs = [goal.spec * bool(goal.labellers) for goal in targets[i].goals]
        run.asked |= {i: specs} if any(specs) else {}
    content = run.model_dump_json(exclude_defaults=True, indent=0).encode()
    write_atomically({options.out / _name(task, method, options): gzip.compress(content, mtime=0)})


def load(task: Task, method: str, options: Options, source: str | None = None) -> Run | None:
    """From the results folder; or from `source`, which is another such folder or a git revision."""
    name = _name(task, method, options)
    if (folder := Path(source or options.out).expanduser()).is_dir() or not source:
        content = (folder / name).read_bytes() if (folder / name).exists() else b""
    elif _git("rev-parse", "--verify", "--end-of-options", f"{source}^{{commit}}"):
        content = _git("show", f"{source}:./{name}")
    else:
        raise InputError(f"{source} is neither a folder nor a git revision.")
    if not content:
        return None
    run, targets = Run.model_validate_json(gzip.decompress(content)), task.targets()
    return run.edited(lambda i, text: _replaced(text, _marks(targets[i]), targets[i].quoted))


def hide(target: Target, text: str) -> str:
    """With ⟨1⟩, ⟨2⟩… in place of the benchmark text that it quotes."""
    return _replaced(text, target.quoted, _marks(target))


def _marks(target: Target) -> list[str]:
    return [f"⟨{k + 1}⟩" for k in range(len(target.quoted))]


def _replaced(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    for pair in zip(old, new, strict=True):
        text = text.replace(*pair)
    return text


def _name(task: Task, method: str, options: Options) -> str:
    return f"generations/{options.page}/{task.name}.{method}.json.gz"


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=RESULTS, capture_output=True).stdout


def _as_asked(goal: Goal, spec: str) -> Goal:
    if spec in ("", goal.spec):
        return goal
    asked = goal_of(spec)
    if isinstance(goal, PosGoal) and isinstance(asked, PosGoal):
        return replace(asked, beside=goal.beside)  # which come from the sentence, not the spec
    return asked
