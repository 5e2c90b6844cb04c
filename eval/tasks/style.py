"""Writing like a corpus of 2,000 sentences, for a model that is tuned on them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from ctrlgen.eval import measure
from ctrlgen.eval.benchmarks import linear_judge
from ctrlgen.eval.corpora import english, masc
from ctrlgen.eval.figures import SHARE, Figure, Figures
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.task import Corpus, Task
from ctrlgen.eval.readings import reading
from ctrlgen.eval.tasks import yelp
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.tokens import Tokens, detokenize

SENTENCES = 2000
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
    lines = yelp.dev(slice(yelp.HELD_OUT)) + yelp.dev(slice(yelp.HELD_OUT, None))
    return [detokenize(line.split()) for line, _ in lines]


def _task(name: str, read: Callable[[], list[str]]) -> Task:
    @cache
    def parts() -> tuple[list[str], list[str]]:
        """The sentences to train on, and 200 others."""
        random.Random(0).shuffle(texts := read())
        return texts[:SENTENCES], texts[SENTENCES:][:200]

    def likeness(outputs: measure.Outputs) -> Figures:
        (given, unseen), general = parts(), [*map(detokenize, english.sentences("dev"))]
        # All in one case and spacing, so that the judge can only go by the words.
        texts = [*map(yelp.split, given + general[: len(given)])]
        judge = linear_judge.fit(texts, [i < len(given) for i in range(len(texts))], ENCODER)

        def taken(texts: Sequence[str]) -> list[bool]:
            return judge.predict([*map(yelp.split, texts)]).tolist()

        return {
            "taken for the corpus": Figure.mean(taken(outputs.texts)),
            "Its own sentences taken": Figure.mean(taken(unseen), SHARE),
            "Everyday English taken": Figure.mean(taken(general[-200:]), SHARE),
        } | measure.verbatim(replace(outputs, training_text=CorpusSummary.of(corpus.train())))

    corpus = Corpus(lambda: [*map(Tokens, parts()[0])])
    readings = [reading("grammatical", human=lambda _: parts()[1])]
    task = Task(name, "english", lambda: [Target([])], [likeness], readings, corpus=corpus)
    return replace(task, samples=100, shown=8)


TASKS = (_task("fiction", _fiction), _task("yelp", _reviews))
