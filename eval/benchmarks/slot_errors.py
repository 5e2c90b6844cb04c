"""E2E's slot error rate (Dušek, Howcroft and Rieser 2019): all the facts, and no others."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ctrlgen.eval import e2e
from ctrlgen.eval.benchmarks.stated_facts import Fact, stated
from ctrlgen.eval.data import data_file
from ctrlgen.eval.figures import SUCCESS, Figure, Figures

KINDS = ("added", "missing", "wrong", "repeated")
# The corpus has two scales for each of these fields, and its writers use either.
_SAME = {
    ("priceRange", "less than £20"): "cheap",
    ("priceRange", "£20-25"): "moderate",
    ("priceRange", "more than £30"): "high",
    ("customer rating", "1 out of 5"): "low",
    ("customer rating", "3 out of 5"): "average",
    ("customer rating", "5 out of 5"): "high",
}


def corpus_names() -> list[Fact]:
    return [(field, value) for field in ("name", "near") for value in e2e.values(field)]


def errors(meaning: Mapping[str, str], text: str, names: Iterable[Fact]) -> Counter[str]:
    """How many values the text has added, missed, got wrong and repeated.

    `names` are the names that it might invent. The requested names and cuisine may be any text.
    """
    asked = [(field, meaning[field]) for field in ("name", "near", "food") if field in meaning]
    mentions = Counter(stated(text, [*asked, *names]))
    kinds = {value for field, value in mentions if field == "eatType"}
    if len(kinds) > 1 and meaning.get("eatType") != "restaurant":
        del mentions["eatType", "restaurant"]  # beside "pub", it is only the general word
    found: Counter[str] = Counter()
    for field in {*meaning, *(field for field, _ in mentions)}:
        said = {_SAME.get(fact, fact[1]) for fact in mentions if fact[0] == field}
        wanted = {_SAME.get((field, meaning[field]), meaning[field])} if field in meaning else set()
        extra, absent = len(said - wanted), len(wanted - said)
        wrong = min(extra, absent)
        found.update(added=extra - wrong, missing=absent - wrong, wrong=wrong)
    found["repeated"] = sum(mentions[fact] - 1 for fact in meaning.items() if fact in mentions)
    return +found


def scores(
    meanings: Sequence[Mapping[str, str]], texts: Sequence[str], names: Sequence[Fact]
) -> Figures:
    """Errors over the values asked for: in all, and of each kind."""
    found = [errors(*pair, names) for pair in zip(meanings, texts, strict=True)]

    def rate(kinds: Sequence[str]) -> Figure:
        counts = [sum(one[kind] for kind in kinds) for one in found]
        rows = np.column_stack([counts, [*map(len, meanings)]])
        return Figure(rows, SUCCESS._replace(better=-1, digits=2))

    return {"slot error rate": rate(KINDS)} | {kind: rate([kind]) for kind in KINDS}


def check_against_cleaned_dev() -> None:
    """Its meanings were corrected by that paper's own rules, so each error is a disagreement."""
    with data_file("e2e/devel-fixed.no-ol.csv").open(encoding="utf-8", newline="") as file:
        rows = [(e2e.facts(row["mr"]), row["ref"]) for row in csv.DictReader(file)]
    # Our rules were written with the even rows in view. No request has two values for one field.
    held_out = [(dict(facts), text) for facts, text in rows[1::2] if len(dict(facts)) == len(facts)]
    (meanings, texts), names = zip(*held_out, strict=True), corpus_names()
    same = sum(errors(*row, names).keys() <= {"repeated"} for row in held_out)
    print(f"The same facts in {same:,} of {len(held_out):,} rows. Per 100 values:")
    for kind, score in scores(meanings, texts, names).items():
        print(kind, score)


if __name__ == "__main__":
    check_against_cleaned_dev()
