"""Model-labelled answers to yes-or-no questions about texts, and the texts that await them.

A page queues what it lacks in `runs/unread.tsv`. The order there is a hash's, and no row says where
its text came from, so the reading is blind. Fill in the answers, and run this module to file them.
"""

import csv
import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from ctrlgen.files.atomic import write_atomically

FILED = Path(__file__).parent / "results" / "readings.tsv"
UNREAD = Path("runs") / "unread.tsv"
READ = 50  # samples of a task, the first ones
QUESTIONS = {
    "grammatical": "Is it well-formed English, whatever its sense, capitals or commas? "
    "A run-on is not, and nor is a fragment.",
    "sensible": "Is it grammatical, and could someone mean it? It need not be true.",
    "plausible": "Does it tell of a scene that could happen in everyday life?",
    "fits": "Would a reader accept it in the context's gap?",
    "keeps": "Is it grammatical, and does it keep the context's main point?",
    "faithful": "Is it sound English that says what the context does, but for the sentiment?",
}

Item = str | tuple[str, str]  # a text; or a text and its context
Key = tuple[str, str, str]  # question, text, context


def answers(question: str, items: Iterable[Item]) -> list[bool | None]:
    """None for a text that has not been read."""
    filed = _read(FILED)
    found = (filed.get(_without_context(_key(question, item))) for item in items)
    return [None if answer is None else answer == "yes" for answer in found]


def share(question: str, items: Sequence[Item]) -> float | None:
    """How many get a yes; or None, unless all have been read."""
    found = answers(question, items)
    return None if not found or None in found else fmean(map(bool, found))


def queue(question: str, items: Sequence[Item]) -> None:
    pairs = zip(items, answers(question, items), strict=True)
    if new := {_key(question, item): "" for item, answer in pairs if answer is None}:
        _write(UNREAD, new | _read(UNREAD))


def file_answers() -> int:
    """Move the answered rows out of the queue, and say how many are left."""
    rows = _read(UNREAD)
    done = {
        _without_context(key): answer for key, answer in rows.items() if answer in ("yes", "no")
    }
    left = {key: answer for key, answer in rows.items() if _without_context(key) not in done}
    _write(FILED, _read(FILED) | done)
    _write(UNREAD, left)
    return len(left)


def _key(question: str, item: Item) -> Key:
    if question not in QUESTIONS:
        raise KeyError(question)
    text, context = (item, "") if isinstance(item, str) else item
    return question, " ".join(text.split()), " ".join(context.split())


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
