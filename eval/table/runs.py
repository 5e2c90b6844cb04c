"""One row on one task: generated in chunks that survive a kill, and kept compressed."""

import gzip
import hashlib
import math
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, TypeAdapter
from tqdm import tqdm

import ctrlgen.automata
import ctrlgen.constraints
import ctrlgen.controls
import ctrlgen.eval.baselines
import ctrlgen.sampling
from ctrlgen.eval.benchmarks.anlg import pair_of
from ctrlgen.eval.generations import Generation, Writer
from ctrlgen.eval.goals import Target
from ctrlgen.eval.measure import VARIETY_SAMPLES
from ctrlgen.eval.table.benchmark import INFILL, INFILL_SUBSET
from ctrlgen.eval.table.rows import Method, Row
from ctrlgen.eval.table.workers import Workers
from ctrlgen.files.atomic import write_atomically

CHUNK = 100  # samples between checkpoints
CHUNK_SECONDS = 240  # slow infilling is saved sooner than that
_GENERATIONS = TypeAdapter(list[Generation])


class Extent(NamedTuple):
    """How much of a task a row generates."""

    targets: list[int]  # their places in the task's list
    samples: int  # a target
    varied: int  # this many of those targets get 64 more, to measure variety
    chunk: int  # samples between checkpoints

    @classmethod
    def of(cls, row: Row, task: str, count: int, full: bool) -> Self:
        most = count if full else row.targets or (INFILL_SUBSET if task == INFILL else count)
        chosen = sorted({i * count // min(most, count) for i in range(min(most, count))})
        if task == INFILL:
            return cls(chosen, 1, 0, min(CHUNK, math.ceil(CHUNK_SECONDS / row.pair_seconds)))
        if not row.repeats:
            return cls(chosen, 2 if row.kind == "human" else 1, 0, CHUNK)
        return cls(chosen, 50 if full else 2, 2 if row.targets is None else 0, CHUNK)

    @property
    def size(self) -> int:
        return len(self.targets) * self.samples + self.varied * VARIETY_SAMPLES


class Run(BaseModel):
    note: str
    machine: str
    controls: list[list[str]] = []  # of every target of the task
    pairs: list[str] = []  # in their place for infilling: the id behind each generation
    generations: list[Generation]
    varied: list[Generation] = []

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(gzip.decompress(path.read_bytes()))

    def save(self, path: Path) -> None:
        content = self.model_dump_json(exclude_defaults=True).encode()
        write_atomically({path: gzip.compress(content, mtime=0)})

    def gaps_only(self, targets: Sequence[Target]) -> Self:
        """An infilling run as it is saved: with ids in place of the given sentences."""
        pairs = [pair_of(targets[g.target]) for g in self.generations]
        gaps = [
            g.model_copy(update={"text": pair.gap(g.text)})
            for g, pair in zip(self.generations, pairs, strict=True)
        ]
        ids = [pair.id for pair in pairs]
        return self.model_copy(update={"controls": [], "pairs": ids, "generations": gaps})

    def filled(self, targets: Sequence[Target]) -> Self:
        """The reverse of `gaps_only`."""
        places = {pair_of(target).id: i for i, target in enumerate(targets)}
        texts = [
            g.model_copy(update={"target": i, "text": pair_of(targets[i]).filled(g.text)})
            for g, i in zip(self.generations, (places[key] for key in self.pairs), strict=True)
        ]
        controls = [target.specs for target in targets]
        return self.model_copy(update={"controls": controls, "pairs": [], "generations": texts})


class Chunk(NamedTuple):
    places: list[int]  # of its targets, in the task's list
    samples: int  # a target
    seed: int
    path: Path

    @property
    def size(self) -> int:
        return len(self.places) * self.samples


def make_run(
    method: Method,
    targets: Sequence[Target],
    extent: Extent,
    folder: Path,
    workers: Workers,
    bar: tqdm,
) -> Run:
    """Chunks in `folder` are reused only under the same model, settings, code and targets."""
    controls = [target.specs for target in targets]
    identity = repr((method.note, method.identity, controls, _code())).encode()

    def chunk(places: list[int], n: int, seed: int) -> Chunk:
        name = hashlib.sha256(identity + repr((places, n, seed)).encode()).hexdigest()[:16]
        return Chunk(places, n, seed, folder / f"{name}.json")

    places, step = extent.targets, max(1, extent.chunk // extent.samples)
    chunks = [chunk(places[i : i + step], extent.samples, i) for i in range(0, len(places), step)]
    middles = [places[len(places) * (k + 1) // (extent.varied + 1)] for k in range(extent.varied)]
    varied = [chunk([i], VARIETY_SAMPLES, len(targets) + i) for i in dict.fromkeys(middles)]
    missing = [c for c in chunks + varied if not c.path.exists()]
    bar.update(extent.size - sum(c.size for c in missing))
    for size in workers.map(partial(_write, method.write, targets), missing):
        bar.update(size)
    return Run(
        note=method.note,
        machine=workers.machine(),
        controls=controls,
        generations=_read(chunks),
        varied=_read(varied),
    )


def _write(write: Writer, targets: Sequence[Target], chunk: Chunk) -> int:
    made = write([targets[i] for i in chunk.places], chunk.samples, chunk.seed)
    made = [g.model_copy(update={"target": chunk.places[g.target]}) for g in made]
    write_atomically({chunk.path: _GENERATIONS.dump_json(made)})
    return chunk.size


def _read(chunks: Sequence[Chunk]) -> list[Generation]:
    return [g for chunk in chunks for g in _GENERATIONS.validate_json(chunk.path.read_bytes())]


@cache
def _code() -> str:
    """A digest of the samplers' source, whose constants are settings too."""
    packages = (ctrlgen.automata, ctrlgen.sampling, ctrlgen.controls, ctrlgen.eval.baselines)
    files = [path for p in packages for path in sorted(Path(p.__path__[0]).glob("*.py"))]
    files.append(Path(ctrlgen.constraints.__file__))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
