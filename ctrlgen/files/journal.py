"""The side file of `generate --out`, from which a killed run continues.

Its first line describes the job, and each later one holds a finished request's samples.
"""

import json
import os
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ctrlgen.errors import InputError
from ctrlgen.files.atomic import write_atomically, writing
from ctrlgen.files.export import free_names, write_table
from ctrlgen.text.terminal import counted, print_note

Record = dict[str, Any]  # a sample, as `--json` prints it

FORMAT_VERSION = 2  # since 2, a job may use several models, and cells are read as they are shown
# Format 1 names its one model by a digest. These are those of the models that shipped with it.
_SHIPPED_WITH_1 = {"8d34df9ed7fb": "english", "8d6cb78b18d9": "e2e", "980528e9b640": "stories"}


class _Job(BaseModel):
    format_version: int = 1
    seed: int
    identity: dict[str, Any]


class _Finished(BaseModel):
    request: int
    samples: list[Record]


def is_satisfied(record: Record) -> bool:
    """A control that cannot be checked has the verdict None, and does not count."""
    return all(verdict["satisfied"] is not False for verdict in record["controls"])


class Journal:
    def __init__(self, out: Path, identity: dict[str, Any], models: dict[str, str]) -> None:
        """`identity` holds, by name, the input and the flags that the samples depend on.

        `models` has the digest of each model that the job uses, by the model's name.
        """
        self.out, self.path = out, out.with_name(f"{out.name}.unfinished")
        self.identity = json.loads(json.dumps(identity | {"model": sorted(models.values())}))
        self.models = models
        self.seed: int | None = None
        self.finished: dict[int, list[Record]] = {}
        self._outdated: list[Record] = []  # of a run in format 1 that cannot be continued

    def restore(self, seed: int | None) -> None:
        """Load an earlier run of this job, if there was one. `seed` is the user's, if any."""
        if not self.path.exists():
            return
        job, rows = self._read()
        if not rows:
            return
        changed = [name for name, value in self.identity.items() if job.identity.get(name) != value]
        changed += ["seed"] * (seed not in (None, job.seed))
        if job.format_version == 1:
            digest = str(job.identity.get("model"))
            if digest in self.models.values() or _SHIPPED_WITH_1.get(digest) in self.models:
                changed.remove("model")
            # The upgrade alone may have changed these, and then the user cannot restore them.
            if changed and set(changed) <= {"input", "model"}:
                self._outdated = [record for row in rows for record in row.samples]
                return
        if changed:
            raise InputError(
                f"{self.path} holds the finished rows of a run that differs in its "
                f"{' and '.join(changed)}. Restore that to continue, or delete it to start again."
            )
        self.seed, self.finished = job.seed, {row.request: row.samples for row in rows}

    def _read(self) -> tuple[_Job, list[_Finished]]:
        try:
            first, *lines = self.path.read_bytes().split(b"\n")
            job = _Job.model_validate_json(first)
            # A kill may cut the last line short, and only a whole one has its line end.
            rows = [_Finished.model_validate(json.loads(line)) for line in lines[:-1]]
        except (ValidationError, ValueError) as error:
            raise InputError(f"{self.path} is damaged. Delete it to start again.") from error
        if job.format_version > FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer ctrlgen. Upgrade to continue it.")
        return job, rows

    def start(self, seed: int) -> None:
        if self._outdated:
            self._save_outdated()
        job = _Job(format_version=FORMAT_VERSION, seed=seed, identity=self.identity)
        lines = [json.dumps(job.model_dump()) + "\n", *map(self._line, self.finished)]
        write_atomically({self.path: "".join(lines)})

    def _save_outdated(self) -> None:
        numbers: Iterator[str] = chain([""], (f"-{i}" for i in count(2)))
        paths = (self.out.with_name(f"{self.out.stem}.earlier{i}.csv") for i in numbers)
        path = next(path for path in paths if not os.path.lexists(path))
        fields = list(self._outdated[0].get("fields", {}))
        rows = (
            [*r.get("fields", {}).values(), r.get("place"), r["text"], is_satisfied(r)]
            for r in self._outdated
        )
        write_table(path, fields + free_names(fields, ["place", "text", "satisfied"]), rows)
        print_note(
            f"{self.path} is from an earlier ctrlgen, whose reading of the input or whose model "
            f"differed. Saved its {counted(len(self._outdated), 'text')} to {path}; starting again."
        )

    def add(self, request: int, samples: list[Record]) -> None:
        self.finished[request] = samples
        with writing(self.path), self.path.open("a", encoding="ascii") as file:
            file.write(self._line(request))
            file.flush()
            os.fsync(file.fileno())

    def _line(self, request: int) -> str:
        return (
            json.dumps({"request": request, "samples": self.finished[request]}, default=str) + "\n"
        )
