"""Timing every job that the manual shows, on one request and on a batch, in Python and by command.

Each request is the job's template filled with other words, so that no cache serves the next one.
"""

import json
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from importlib.resources import files
from itertools import count, islice
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, run
from tempfile import TemporaryDirectory
from typing import IO, Any

from tqdm import tqdm

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.errors import unknown
from ctrlgen.eval.bench.timing import timed

NOUNS = "garden window letter bridge market ticket kitchen station blanket harbor ladder basket"
SENTENCE = "The {a} near the {b} will not be very busy until {n} people have seen it."
SST = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REQUESTS: dict[str, Sequence[str]] = {
    "chars": ["chars={m}"],
    "length": ["length={n}"],
    "words": ["words={n}"],
    "exclude": ["exclude={a},{b}"],
    "include": ["include=by the {a}"],
    "keywords": ["keywords={a},{b}"],
    "word": ["word=4:{a}"],
    "wordlist": [f"wordlist={files('ctrlgen.cli') / 'easy-words.txt'}", "words={n}"],
    "regex": [r"regex=(Why|How) .* {a}\?"],
    "spelling": ["spelling=[^e]*", "words={n}"],
    "infill": ["infill=The {a} is ___ near the {b}."],
    "pos": ["pos=DET,ADJ,NOUN,VERB,...", "length={n}"],
    "tree": ["tree=(S (NP * *) (VP * (NP * *)) *)"],
    "span": ["span=4,6,PP", "length={n}"],
    "like": ["like=The old {a} stood by the {b}."],
    "classifier": [f"classifier={SST}:POSITIVE", "keywords={a}"],
    "prompt": ["prompt=A headline about the {a} and the {b}", "chars=-{m}"],
    "rewrite": [f"rewrite={SENTENCE}", "words=-12"],
    "facts": ["facts=name[Orvo {n}], type[{a}], price[${m}]", "chars=-120"],
    "sentence": ["prompt=A passage about the {a}", "sentences=1"],
    "paragraph": ["prompt=A passage about the {a}", "sentences=5"],
    "grade": ["prompt=A passage about the {a}", "sentences=3", "grade=-3"],
    "syllables": ["prompt=A haiku about the {a}", "syllables=5,7,5"],
    "rhyme": ["prompt=A poem about the {a}", "rhyme=AA", "meter=iambic"],
    "acrostic": ["prompt=A poem about the {a}", "acrostic=SEA", "lines=3"],
}
JOBS = (*REQUESTS, "document", "score", "train")
SHEETS = (32, 1000)  # rows
TRAINING = 0.1  # minutes. `train` takes about what it is given, so this shows its overhead
CTRLGEN = (sys.executable, "-m", "ctrlgen")
Timer = Callable[[int], float]  # from a number of requests to seconds


class Jobs:
    def __init__(self, lm: DiffusionLM, model: str) -> None:
        self.lm, self.numbers = lm, count()
        self.flags = [f"--model={model}", *[f"--writer={lm.writer}"] * bool(lm.writer)]

    def rows(self, names: Sequence[str], batch: int) -> Iterator[dict[str, Any]]:
        """Seconds. Python has its models loaded, and the command starts a new process."""
        for name in tqdm(_known(names, JOBS), unit="job", disable=None):
            row: dict[str, Any] = {"Job": name}
            if name not in ("document", "train"):  # these are commands only
                self._in_python(name, 1)  # loads the models
                row |= _both("Python", partial(self._in_python, name), batch)
            yield row | _both("Command", partial(self._by_command, name), batch)

    def waits(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        """How long a row takes to check, and a command to print its first text."""
        for name in _known(names, REQUESTS):
            first, *requests = self._filled(REQUESTS[name], SHEETS[0] + 1)
            self.lm.plan(first)  # loads the tables that all rows share
            seconds = self._seconds(partial(self.lm.stream, requests))
            row = {"Job": name, "Milliseconds to check a row": round(1000 * seconds / SHEETS[0], 1)}
            yield row | {f"First text of {n:,}": self._first_text(name, n) for n in SHEETS}

    def _first_text(self, name: str, size: int) -> float:
        with TemporaryDirectory() as folder:
            command = [*CTRLGEN, *self._arguments(name, size, Path(folder))]
            with Popen(command, stdout=PIPE, stderr=DEVNULL) as process:
                assert process.stdout
                seconds = self._seconds(partial(_first_line, process.stdout))
                process.kill()
        return round(seconds, 1)

    def _filled(self, templates: Sequence[str], size: int) -> list[list[str]]:
        def fields(i: int) -> dict[str, Any]:
            a, b = (nouns[k % len(nouns)] for k in (i, i + 1 + i // len(nouns)))
            return {"a": a, "b": b, "n": 9 + i % 11, "m": 40 + i % 37}

        nouns = NOUNS.split()
        return [[t.format(**fields(i)) for t in templates] for i in islice(self.numbers, size)]

    def _sentences(self, size: int) -> list[str]:
        return [sentence for (sentence,) in self._filled([SENTENCE], size)]

    def _in_python(self, name: str, size: int) -> float:
        if name == "score":
            return self._seconds(partial(self.lm.score, self._sentences(size), "words=-20"))
        requests = self._filled(REQUESTS[name], size)
        return self._seconds(lambda: [*self.lm.stream(requests, seed=0)])

    def _by_command(self, name: str, size: int) -> float:
        with TemporaryDirectory() as folder:
            command = [*CTRLGEN, *self._arguments(name, size, Path(folder))]
            return self._seconds(partial(_run, command))

    def _arguments(self, name: str, size: int, folder: Path) -> list[str]:
        if name in REQUESTS:
            requests = self._filled(REQUESTS[name], size)
            lines = (json.dumps({"controls": specs}) for specs in requests)
            (file := folder / "requests.jsonl").write_text("\n".join(lines), "utf-8")
            return ["generate", f"--requests={file}", "--seed=0", *self.flags]
        sentences = self._sentences(size * (100 if name == "train" else 1))
        (file := folder / "text.txt").write_text("\n\n".join(sentences), "utf-8")
        if name == "train":
            return ["train", str(file), f"--out={folder / 'model'}", f"--minutes={TRAINING}"]
        command = ["score"] if name == "score" else ["rewrite", "--seed=0"]
        return [*command, str(file), "--control=exclude=very", *self.flags]

    def _seconds(self, work: Callable[[], Any]) -> float:
        return timed(work, self.lm.bundle.device, 1).median


def _known(names: Sequence[str], known: Collection[str]) -> Sequence[str]:
    for name in names:
        if name not in known:
            raise unknown("job", name, known)
    return names


def _both(interface: str, seconds: Timer, batch: int) -> dict[str, float]:
    one, each = seconds(1), seconds(batch) / batch
    return {f"{interface}, one": round(one, 2), f"{interface}, each of {batch}": round(each, 2)}


def _first_line(output: IO[bytes]) -> None:
    if not output.readline():
        raise CtrlgenError("`ctrlgen generate` printed no text.")


def _run(command: Sequence[str]) -> None:
    """Status 1 is a request that was not met, which is timed like any other."""
    done = run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise CtrlgenError(f"`ctrlgen {command[3]}` failed: {done.stderr.strip()}")
