"""From a corpus file to the labelled sentences that `train-control` learns from."""

import argparse
import random
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from ctrlgen.classifiers.charts import Chart
from ctrlgen.classifiers.training import Examples
from ctrlgen.classifiers.upos import PIPELINE, spacy_tags, universal_tag
from ctrlgen.controls.pos import split_tags
from ctrlgen.errors import InputError
from ctrlgen.files.columns import Labelled, TextFile
from ctrlgen.text.terminal import print_note
from ctrlgen.text.tokens import tokenize
from ctrlgen.training.sizing import MIN_SENTENCES, pieces

MAX_TEXTS = 50_000  # more would take longer to label than to learn
MAX_VALUES = 200  # in one field
SYNTACTIC = ("pos", "tree", "span")

Pairs = list[tuple[list[str], Any]]


def labelled_examples(
    args: argparse.Namespace, longest: int
) -> tuple[Examples[Any], Examples[Any], str]:
    """The training and the held-out examples, and where their labels came from."""
    columns = args.label or ([] if args.name in (*SYNTACTIC, "semantic") else [args.name])
    if args.name == "semantic" and not columns:
        raise InputError("semantic needs labels. Pass --label COLUMN once for each field.")
    if args.name != "semantic" and len(columns) > 1:
        raise InputError(f"{args.name} takes one --label. For several fields, train semantic.")
    file = TextFile(args.corpus, args.column, columns, args.encoding, args.sheet)
    optional = not columns or args.name == "semantic"
    kept, usable = _drawn(row for row in file if row.text and (row.labels or optional))
    print_note(file.summary())

    source = f"the column {' and '.join(columns)}"
    if args.name not in SYNTACTIC:
        pairs = _sentence_labels(args.name, kept, longest)
    elif columns:
        pairs = [_given_syntax(args.name, row) for row in kept]
        pairs = [(tokens, label) for tokens, label in pairs if len(tokens) <= longest]
    else:
        sentences = [p for row in kept for p in pieces(tokenize(row.text), longest)]
        pairs, source = _machine_labels(args.name, sentences)
    if len(pairs) < MIN_SENTENCES:
        raise InputError(
            f"{len(pairs)} labelled texts fit this model, and training needs {MIN_SENTENCES}."
        )
    held, unlabelled = min(len(pairs) // 10, 1000), file.rows - file.blank - usable
    print_note(
        f"Left out {unlabelled:,} with no label; at most {MAX_TEXTS:,} are used.\n"
        f"Training on {len(pairs) - held:,} texts, labelled by {source}; {held:,} are held out."
    )
    train, held_out = (Examples(*zip(*part, strict=True)) for part in (pairs[held:], pairs[:held]))
    return train, held_out, source


def _drawn(rows: Iterable[Labelled]) -> tuple[list[Labelled], int]:
    """Up to MAX_TEXTS at random, without holding the rest; and how many there were."""
    rng, kept, seen = random.Random(0), list[Labelled](), 0
    for seen, row in enumerate(rows, 1):
        if seen <= MAX_TEXTS:
            kept.append(row)
        elif (slot := rng.randrange(seen)) < MAX_TEXTS:
            kept[slot] = row
    rng.shuffle(kept)
    return kept, seen


def _sentence_labels(name: str, rows: Sequence[Labelled], longest: int) -> Pairs:
    """Values that differ only in how they are typed are one value, spelt as it first comes."""
    spellings: dict[str, dict[str, str]] = {}
    pairs: Pairs = []
    for row in rows:
        values = {}
        for column, value in row.labels.items():
            known, value = spellings.setdefault(column, {}), _tidy(value)
            values[column if name == "semantic" else name] = known.setdefault(value.lower(), value)
        pairs += [(piece, values) for piece in pieces(tokenize(row.text), longest)]
    for column, known in spellings.items():
        if len(known) > MAX_VALUES or (len(known) == 1 and name != "semantic"):
            raise InputError(
                f"the column {column} has {len(known):,} different values, and a label needs from "
                f"2 to {MAX_VALUES}. Is it the right --label?"
            )
    return pairs


def _tidy(value: str) -> str:
    """Without odd spacing, full-width forms, a closing full stop, or a spreadsheet's ".0"."""
    value = " ".join(unicodedata.normalize("NFKC", value).split())
    return re.sub(r"(?<=\d)\.0$|(?<=\w\w)\.$", "", value)


def _given_syntax(name: str, row: Labelled) -> tuple[list[str], Any]:
    tokens, (cell,) = tokenize(row.text), row.labels.values()
    try:
        if name == "pos":
            tags = [universal_tag(tag) for tag in split_tags(cell)]
            label, length = tags, len(tags)
        else:
            chart = Chart.parse(cell)
            label, length = chart, chart.length  # type: ignore[assignment]
    except InputError as error:
        raise InputError(f"{row.where}: {error}") from error
    if length != len(tokens):
        raise InputError(
            f"{row.where}: the text has {len(tokens)} tokens ({' '.join(tokens)}), but its label "
            f"covers {length}. Label those tokens, or leave --label out."
        )
    return tokens, label


def _machine_labels(name: str, sentences: list[list[str]]) -> tuple[Pairs, str]:
    print_note(f"Labelling {len(sentences):,} texts…")
    if name == "pos":
        return list(zip(sentences, spacy_tags(sentences), strict=True)), f"spaCy's {PIPELINE}"
    from ctrlgen.eval.standin import best_parser

    parser = best_parser()
    return list(zip(sentences, parser.parse(sentences), strict=True)), parser.name
