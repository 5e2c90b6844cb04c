"""Whether ten minutes of `ctrlgen train` make `english` write like a corpus of 2,000 sentences."""

import argparse
import random
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel, TypeAdapter

from ctrlgen import DiffusionLM
from ctrlgen.devices import describe_machine
from ctrlgen.eval.benchmarks import yelp
from ctrlgen.eval.benchmarks.linear_judge import LinearJudge
from ctrlgen.eval.corpora import english, masc
from ctrlgen.eval.markdown import escape, percent, table
from ctrlgen.eval.quality.report import share
from ctrlgen.eval.quality.suites import RESULTS
from ctrlgen.eval.readings import READ
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.locate import weights_digest
from ctrlgen.text.tokens import detokenize

SENTENCES, MINUTES, SAMPLES = 2000, 10, 100
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# MASC's files of fiction, model-labelled from their names and first lines.
FICTION = (
    *("Nathans_Bylichka", "The_Black_Willow", "cable_spool_fort", "captured_moments"),
    *("easy_money", "hotel-california", "lw1"),
)


def _fiction() -> list[str]:
    trees = [*masc.trees("train"), *masc.trees("dev"), *masc.trees("test")]
    sentences = (tree.tokens for tree in trees if tree.file in FICTION)
    return [detokenize([token.replace("RSQUO", "'") for token in tokens]) for tokens in sentences]


def _reviews() -> list[str]:
    return [detokenize(line.source.split()) for line in yelp.tuning() + yelp.judges_lines()]


CORPORA = {"fiction": _fiction, "yelp": _reviews}


class Outcome(BaseModel):
    origin: str
    taken: float  # of the samples, by the judge, for the corpus
    corpus_taken: float  # of the corpus's sentences that neither it nor the model has seen
    english_taken: float
    copies: float
    texts: list[str]
    human: list[str]


OUTCOMES = TypeAdapter(dict[str, Outcome])


def measure_corpus(name: str, runs: Path) -> Outcome:
    rng = random.Random(0)
    rng.shuffle(texts := CORPORA[name]())
    given, unseen = texts[:SENTENCES], texts[SENTENCES:][:200]
    write_atomically({(file := runs / f"{name}.txt"): "\n".join(given)})
    command = ["train", str(file), "--out", str(runs / name), "--minutes", str(MINUTES)]
    subprocess.run([sys.executable, "-m", "ctrlgen", *command], check=True)
    lm = DiffusionLM.from_pretrained(runs / name)
    samples = lm.generate(n=SAMPLES, seed=0)

    general = [detokenize(row.tokens) for row in english.rows("dev")]
    labels = [True] * len(given) + [False] * len(given)
    # In one case and spacing, so that only the words can tell.
    judge = LinearJudge.fit([*map(yelp.split, given + general[: len(given)])], labels, ENCODER)

    def taken(texts: Sequence[str]) -> float:
        return fmean(judge([*map(yelp.split, texts)]))

    history = lm.bundle.history
    return Outcome(
        origin=f"From weights {weights_digest('english')}, {history.step} steps in "
        f"{history.core_seconds / 60:.0f} core-minutes; {describe_machine(lm.bundle.device)}.",
        taken=taken([sample.text for sample in samples]),
        corpus_taken=taken(unseen),
        english_taken=taken(general[-200:]),
        copies=fmean(sample.tokens in lm.bundle.corpus for sample in samples),
        texts=[sample.text for sample in samples],
        human=unseen[:READ],
    )


def markdown(outcomes: dict[str, Outcome]) -> str:
    heads = "Corpus|Grammatical (its own)|Taken for it (its own; everyday English)|Copies"
    rows = [
        [
            name,
            f"{share('grammatical', o.texts[:READ])} ({share('grammatical', o.human)})",
            f"{percent(o.taken)} ({percent(o.corpus_taken)}; {percent(o.english_taken)})",
            percent(o.copies),
        ]
        for name, o in outcomes.items()
    ]
    notes = "\n".join(f"- {name}: {escape(o.origin)}" for name, o in outcomes.items())
    firsts = table([*outcomes], [*zip(*(o.texts[:8] for o in outcomes.values()), strict=True)])
    return f"""\
# Tuning `english` on a small corpus

Written by `make tuning-quality`: {MINUTES} minutes of `ctrlgen train` on {SENTENCES:,} sentences \
of MASC's fiction or
Yelp's dev set, then {SAMPLES} free samples. Grammar is model-labelled, on the first {READ}. The \
judge is a logistic
regression on n-grams and `{ENCODER}`, between the corpus and `english`'s dev set.

{table(heads.split("|"), rows)}

{notes}

The first samples, unpicked:

{firsts}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=[*CORPORA, "none"], default=[*CORPORA])
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the models go")
    parser.add_argument("--out", type=Path, default=RESULTS)
    args = parser.parse_args()
    path, runs = args.out / "tuning.json", args.runs.expanduser() / "tuning"
    new = {name: measure_corpus(name, runs) for name in args.corpora if name in CORPORA}
    outcomes = (OUTCOMES.validate_json(path.read_bytes()) if path.exists() else {}) | new
    dump = OUTCOMES.dump_json(outcomes, indent=1) + b"\n"
    write_atomically({path: dump, path.with_suffix(".md"): markdown(outcomes)})


if __name__ == "__main__":
    main()
