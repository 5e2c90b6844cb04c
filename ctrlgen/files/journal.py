"""The side file of `generate --out`, from which a killed run continues.

Its first line describes the job, and each later one holds a finished request's samples.
"""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ctrlgen.errors import InputError
from ctrlgen.files.atomic import write_atomically, writing

Record = dict[str, Any]  # a sample, as `--json` prints it


class _Job(BaseModel):
    seed: int
    identity: dict[str, Any]


class _Finished(BaseModel):
    request: int
    samples: list[Record]


class Journal:
    def __init__(self, out: Path, identity: dict[str, Any]) -> None:
        """`identity` holds, by name, all that the samples depend on but the seed."""
        self.path = out.with_name(f"{out.name}.unfinished")
        self.identity = json.loads(json.dumps(identity))
        self.seed: int | None = None
        self.finished: dict[int, list[Record]] = {}

    def restore(self, seed: int | None) -> None:
        """Take up an earlier run of this job, if there was one. `seed` is the user's, if any."""
        if not self.path.exists():
            return
        try:
            first, *lines = self.path.read_bytes().split(b"\n")
            job = _Job.model_validate_json(first)
            # A kill may cut the last line short, and only a whole one has its line end.
            rows = [_Finished.model_validate(json.loads(line)) for line in lines[:-1]]
        except (ValidationError, ValueError) as error:
            raise InputError(f"{self.path} is damaged. Delete it to start again.") from error
        if not rows:
            return
        changed = [name for name, value in self.identity.items() if job.identity.get(name) != value]
        if changed := changed + ["seed"] * (seed not in (None, job.seed)):
            raise InputError(
                f"{self.path} holds the finished rows of a run that differs in its "
                f"{' and '.join(changed)}. Restore that to continue, or delete it to start again."
            )
        self.seed, self.finished = job.seed, {row.request: row.samples for row in rows}

    def start(self, seed: int) -> None:
        job = json.dumps({"seed": seed, "identity": self.identity}) + "\n"
        write_atomically({self.path: job + "".join(map(self._line, self.finished))})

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
