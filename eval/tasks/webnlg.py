"""WebNLG 3 (Castro Ferreira et al. 2020): state up to five triples, given as `facts`."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from xml.etree import ElementTree

from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.data import data_file
from ctrlgen.eval.figures import Figures
from ctrlgen.eval.goals import Target
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.tasks.benchmark import benchmark
from ctrlgen.eval.tasks.typed import typed

MOST_TRIPLES = 5
Triples = Sequence[Sequence[str]]  # each is a subject, a property and an object


def spelt(value: str) -> str:
    """With spaces for underscores, and dates in words; less quotes and a title's "_(film)"."""
    value = re.sub(r"_\(.*\)$|\"|''", "", value).replace("_", " ")
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return value
    day = date.fromisoformat(value)
    return f"{day.day} {day:%B %Y}"


def fields(triples: Triples) -> list[tuple[str, str]]:
    """`name` is the main subject. A field of another subject names it, and a repeat is numbered."""
    subjects, objects = [triple[0] for triple in triples], [triple[2] for triple in triples]
    main = max(subjects, key=lambda subject: (subject not in objects, subjects.count(subject)))
    found, seen = [("name", spelt(main))], Counter(["name"])
    for subject, relation, value in triples:
        field = re.sub(r"(?<=[a-z])(?=[A-Z])|[_/]", " ", relation).lower()
        field += f" of {spelt(subject).replace(':', '')}" * (subject != main)
        seen[field] += 1
        found.append((field + f" {seen[field]}" * (seen[field] > 1), spelt(value)))
    return found


def _targets(entries: Sequence[tuple[Triples, Sequence[str]]]) -> list[Target]:
    return [
        typed(["facts=" + ", ".join(f"{f}[{v}]" for f, v in fields(triples))], references=texts)
        for triples, texts in entries
        if len(triples) <= MOST_TRIPLES
    ]


def published() -> list[Target]:
    def read(entry: ElementTree.Element, tag: str) -> list[str]:
        return [element.text or "" for element in entry.iter(tag)]

    file = data_file("webnlg/rdf-to-text-generation-test-data-with-refs-en.xml")
    entries = ElementTree.parse(file).iter("entry")
    return _targets(
        [([t.split(" | ") for t in read(e, "mtriple")], read(e, "lex")) for e in entries]
    )


def tuning() -> list[Target]:
    rows = map(json.loads, data_file("webnlg/dev.jsonl").read_bytes().splitlines())
    return _targets([(row["triples"], row["texts"]) for row in rows])


def overlap(outputs: Outputs) -> Figures:
    references = [[text.lower() for text in target.references] for target, _ in outputs.pairs]
    return {"BLEU": bleu([text.lower() for text in outputs.texts], references, "13a")}


TASK = benchmark(
    "webnlg", published, tuning, [overlap], ["complete", "wrong"], title="WebNLG: state the facts"
)
