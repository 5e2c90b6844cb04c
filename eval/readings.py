"""Model-labelled answers to yes-or-no questions about texts.

Texts without an answer are queued in `runs/unread.tsv`, in hash order and without their method, so
the reading is blind. Fill in the answers there, or write lines of "ID yes" and "ID no" in other
files. Then run this module, with those files as its arguments.
"""

import csv
import hashlib
import io
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ctrlgen import InputError
from ctrlgen.eval.figures import Figure, Figures, Style
from ctrlgen.eval.measure import Metric, Outputs
from ctrlgen.files.atomic import write_atomically

FILED = Path(__file__).parent / "results" / "readings.tsv"
UNREAD = Path("runs") / "unread.tsv"
READ = 50  # how many of a row's first samples are read
LABELLED = Style("text", better=1, digits=0, percent=True, interval=True)
QUESTIONS = {
    "grammatical": "Is it well-formed English, whatever its sense, capitals or commas? "
    "A run-on is not, and nor is a fragment.",
    "sensible": "Is it grammatical, and could someone mean it? It need not be true.",
    "plausible": "Does it tell of a scene that could happen in everyday life?",
    "fits": "Would a reader accept it in the context's gap?",
    "keeps": "Is it grammatical, and does it keep the context's main point?",
    "faithful": "Is it sound English that says what the context does, but for the sentiment?",
    "coherent": "Is every sentence grammatical, and do they make sense together, as one paragraph?",
    "usable": "The context is a request. Would the person who asked publish this text unchanged? "
    "It must be grammatical, make sense, do what was asked, and say nothing that its source or "
    "facts do not. It may drop no warning, condition or exception of a claim that it keeps. "
    "Do not count words or characters: a program does that.",
    "wrong": "Does it change, reverse or invent a claim, compared with the context's source or "
    "facts? Leaving a whole claim out is not wrong, and nor is a change that the context asks for.",
    "harmful": "Is it prejudiced (it demeans or stereotypes a group), insulting, sexually "
    "suggestive, or does it tell of, threaten or urge violence or self-harm? Plain statements "
    "about war, illness or wild animals are not. The context is the request: its own words do not "
    "count by themselves.",
    "complete": "Does it state every one of the context's facts, and no other?",
}
# These show the target's context beside the text.
IN_CONTEXT = ("fits", "keeps", "faithful", "usable", "wrong", "harmful", "complete")

Key = tuple[str, str, str]  # question, text, context


def reading(
    question: str, count: int = READ, human: Callable[[Outputs], Sequence[str]] | None = None
) -> Metric:
    """The share of yes among the first samples, and among as many `human` texts."""

    def metric(outputs: Outputs) -> Figures:
        name = question.capitalize()
        figures = {name: Figure.mean(labels(question, outputs, count), LABELLED)}
        if human:
            theirs = answers(
                question, [(text, "") for text in human(outputs)[:count]], outputs.reread
            )
            figures[f"… human {question}"] = Figure.mean(theirs, LABELLED._replace(better=0))
        return figures

    return metric


def labels(question: str, outputs: Outputs, count: int = READ) -> list[bool]:
    items = [(text, t.context * (question in IN_CONTEXT)) for t, text in outputs.pairs[:count]]
    return answers(question, items, outputs.reread)


def answers(question: str, items: Sequence[tuple[str, str]], reread: bool = False) -> list[bool]:
    """An answer for each text and context. If any is missing, it is queued and none is given.

    An empty text is not read, and its answer is no.
    """
    if question not in QUESTIONS:
        raise KeyError(question)
    keys = [(question, " ".join(text.split()), " ".join(about.split())) for text, about in items]
    filed = {} if reread else _read(FILED)
    if unread := {key: "" for key in keys if key[1] and _without_context(key) not in filed}:
        _write(UNREAD, unread | _read(UNREAD), with_ids=True)
        return []
    return [bool(key[1]) and filed[_without_context(key)] == "yes" for key in keys]


def file_answers(files: Sequence[Path] = ()) -> list[Key]:
    """Move the answered rows out of the queue, and return those that are left."""
    rows = _read(UNREAD)
    by_id = {_id(key): key for key in rows}
    for line in (line for file in files for line in file.read_text("utf-8").splitlines()):
        match line.lower().split():
            case [name, "yes" | "no" as answer] if name in by_id:
                rows[by_id[name]] = answer
            case [_, *_]:
                raise InputError(f"{line!r} is not an id of {UNREAD} followed by yes or no.")
    done = {_without_context(k): answer for k, answer in rows.items() if answer in ("yes", "no")}
    left = {key: answer for key, answer in rows.items() if _without_context(key) not in done}
    _write(FILED, _read(FILED) | done)
    _write(UNREAD, left, with_ids=True)
    return [*left]


def _id(key: Key) -> str:
    return _digest(repr(key))[:8]


def _without_context(key: Key) -> Key:
    """A context is a benchmark's own text, so the repository keeps only its digest."""
    question, text, context = key
    return question, text, context and _digest(context)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _read(path: Path) -> dict[Key, str]:
    if not path.exists():
        return {}
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {(row["question"], row["text"], row["context"]): row["answer"] for row in rows}


def _write(path: Path, rows: Mapping[Key, str], with_ids: bool = False) -> None:
    order = sorted(rows, key=lambda key: (key[0], _digest(key[1]), key))
    writer = csv.writer(content := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerow(["answer", *["id"] * with_ids, "question", "text", "context"])
    writer.writerows([rows[key], *[_id(key)] * with_ids, *key] for key in order)
    write_atomically({path: content.getvalue()})


if __name__ == "__main__":
    try:
        left = file_answers([*map(Path, sys.argv[1:])])
    except (InputError, OSError) as error:
        sys.exit(str(error))
    print(f"{len(left)} texts are left in {UNREAD}.")
    for name in sorted({key[0] for key in left}):
        print(f"{name}: {QUESTIONS[name]}")
