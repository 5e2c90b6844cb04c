"""Google sentence compression (Filippova and Altun 2013): shorten a news sentence."""

import json
from functools import partial

from rouge_score.rouge_scorer import RougeScorer

from ctrlgen import Control
from ctrlgen.controls import Wordlist
from ctrlgen.eval.data import data_file
from ctrlgen.eval.figures import Figure, Figures
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.tasks.benchmark import benchmark
from ctrlgen.eval.tasks.typed import typed

NOTE = "The references only delete words, so a good recast may have a low token F1."


def targets(file: str, extractive: bool) -> list[Target]:
    """The limit is the reference's count of words."""
    found = []
    for row in map(json.loads, data_file(f"compression/{file}.jsonl").read_bytes().splitlines()):
        source, (reference,) = row["text"], row["summaries"]
        limit = sum(any(map(str.isalnum, word)) for word in reference.split())
        request: list[Control | str] = [f"rewrite={source}", f"words=-{limit}"]
        request += [Wordlist(source.split())] * extractive
        found.append(typed(request, references=[reference], quoted=[source]))
    return found


def token_f1(outputs: Outputs) -> Figures:
    """Of a text's lower-cased words against its reference's, which is ROUGE-1's F-measure."""
    score = RougeScorer(["rouge1"]).score
    each = (score(target.references[0], text)["rouge1"].fmeasure for target, text in outputs.pairs)
    return {"token F1": Figure.mean(each)}


def _task(name: str, title: str, extractive: bool) -> Task:
    test, tuning = (partial(targets, file, extractive) for file in ("google", "google_valid"))
    questions = ["usable", "wrong"]
    return benchmark(name, test, tuning, [token_f1], questions, title=title, note=lambda _: NOTE)


TASKS = (
    _task("compression", "Google compression: shorten a news sentence", False),
    _task("compression-extractive", "Google compression, in the source's own words", True),
)
