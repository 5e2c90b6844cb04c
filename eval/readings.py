"""Model-labelled answers to yes-or-no questions about texts.

Texts without an answer are queued in `runs/unread.tsv`, in hash order and without their method, so
the reading is blind. Fill in the answers there, then run this module to file them.
"""

import csv
import hashlib
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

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
}
IN_CONTEXT = ("fits", "keeps", "faithful")  # these show the target's context beside the text

Key = tuple[str, str, str]  # question, text, context


def reading(
    question: str, count: int = READ, human: Callable[[Outputs], Sequence[str]] | None = None
) -> Metric:
    """The share of yes among the first samples, and among as many `human` texts."""

    def metric(outputs: Outputs) -> Figures:
        name = question.capitalize()
        figures = {name: Figure.mean(labels(question, outputs, count), LABELLED)}
        if human:
            theirs = answers(question, [(text, "") for text in human(outputs)[:count]])
            figures[f"… human {question}"] = Figure.mean(theirs, LABELLED._replace(better=0))
        return figures

    return metric


def labels(question: str, outputs: Outputs, count: int = READ) -> list[bool]:
    items = [(text, t.context * (question in IN_CONTEXT)) for t, text in outputs.pairs[:count]]
    return answers(question, items)


def answers(question: str, items: Sequence[tuple[str, str]]) -> list[bool]:
    """An answer for each text and context. If any is missing, it is queued and none is given."""
    if question not in QUESTIONS:
        raise KeyError(question)
    keys = [(question, " ".join(text.split()), " ".join(about.split())) for text, about in items]
    filed = _read(FILED)
    if unread := {key: "" for key in keys if _without_context(key) not in filed}:
        _write(UNREAD, unread | _read(UNREAD))
        return []
    return [filed[_without_context(key)] == "yes" for key in keys]


def file_answers() -> int:
    """Move the answered rows out of the queue, and return how many are left."""
    rows = _read(UNREAD)
    done = {
        _without_context(key): answer for key, answer in rows.items() if answer in ("yes", "no")
    }
    left = {key: answer for key, answer in rows.items() if _without_context(key) not in done}
    _write(FILED, _read(FILED) | done)
    _write(UNREAD, left)
    return len(left)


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


def _write(path: Path, rows: Mapping[Key, str]) -> None:
    order = sorted(rows, key=lambda key: (key[0], _digest(key[1]), key))
    writer = csv.writer(content := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerows([("answer", "question", "text", "context"), *((rows[k], *k) for k in order)])
    write_atomically({path: content.getvalue()})


if __name__ == "__main__":
    print(f"{file_answers()} texts are left in {UNREAD}.")
