"""Yelp (Li et al. 2018): reverse a review sentence's sentiment, and keep the rest."""

import re
from collections.abc import Sequence
from dataclasses import replace
from operator import eq
from statistics import fmean

from nltk import word_tokenize

from ctrlgen.controls import Classifier, Rewrite
from ctrlgen.eval.benchmarks import linear_judge
from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.data import data_file
from ctrlgen.eval.figures import Figures
from ctrlgen.eval.goals import Target
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.tasks.benchmark import HUMAN, are_references, benchmark
from ctrlgen.text.tokens import detokenize, tokenize

STEERING = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODER = "sentence-transformers/all-mpnet-base-v2"  # the judge's
TOKENIZER = "13a"  # sacrebleu's default, which evens out the references' own splitting
HELD_OUT = 200  # dev lines of each sentiment that the judge does not learn from
COPIED = "The source, copied"
OTHERS = {  # by label, the files of other texts for the test lines
    "DeleteRetrieve (Li et al. 2018), rescored": "delete_retrieve",
    "DualRL (Luo et al. 2019), rescored": "dualrl",
    HUMAN: "reference0",
}


def target(line: str, positive: bool) -> Target:
    """`positive` is the line's own sentiment."""
    source, wanted = typed(line), "negative" if positive else "positive"
    return Target(
        [],
        controls=[Rewrite(source), Classifier(STEERING, wanted)],
        context=source,
        others={COPIED: line},
        data=positive,
    )


def targets() -> list[Target]:
    """The test lines, the negative ones first, each with four human rewrites."""
    found = []
    for positive in (False, True):
        files = {name: _lines(name, positive) for name in OTHERS.values()}
        references = zip(*(_lines(f"reference{k}", positive) for k in range(4)), strict=True)
        for i, line in enumerate(_lines("sentiment.test", positive)):
            others = {COPIED: line} | {label: files[name][i] for label, name in OTHERS.items()}
            found.append(
                target(line, positive)._replace(references=next(references), others=others)
            )
    return found


def dev(part: slice) -> list[tuple[str, bool]]:
    """That part of each sentiment's lines, each with whether it is positive."""
    return [(line, p) for p in (False, True) for line in _lines("sentiment.dev", p)[part]]


def _lines(name: str, positive: bool) -> list[str]:
    lines = data_file(f"yelp/{name}.{positive:d}").read_bytes().splitlines()
    return [line.decode(errors="replace").strip() for line in lines]  # one is not valid UTF-8


def split(text: str) -> str:
    """As the references are: in lower case, and split as the Penn Treebank is."""
    text = text.lower().replace(" ''", '"')  # in text already split, nltk would take it to open
    return " ".join(word_tokenize(text, preserve_line=True))


def typed(text: str) -> str:
    """As a person would type a line: with its first capital, and no space before a mark."""
    text = detokenize(tokenize(re.sub("``|''", '"', text.lower())))
    return re.sub(r"^.|\bi\b", lambda letter: letter[0].upper(), text)


def judged_positive(outputs: Outputs, texts: Sequence[str]) -> list[bool]:
    lines, labels = zip(*dev(slice(HELD_OUT, None)), strict=True)
    key = ENCODER, lines
    judge = outputs.remember(key, lambda: linear_judge.fit([*map(split, lines)], labels, ENCODER))
    return outputs.remember((key, texts), lambda: judge.predict([*map(split, texts)]).tolist())


def reversed_sentiment(outputs: Outputs) -> list[bool]:
    verdicts = zip(outputs.pairs, judged_positive(outputs, outputs.texts), strict=True)
    return [positive != target.data for (target, _), positive in verdicts]


def overlaps(outputs: Outputs) -> Figures:
    if are_references(outputs):
        return {}
    texts, references = [*map(split, outputs.texts)], [t.references for t, _ in outputs.pairs]
    figures = {"BLEU, references": bleu(texts, references, TOKENIZER)} if all(references) else {}
    kept = bleu(texts, [[t.others[COPIED]] for t, _ in outputs.pairs], TOKENIZER)
    # It is not ranked, since a copy of the source would have the best.
    return figures | {"BLEU, source": replace(kept, style=kept.style._replace(better=0))}


def _note(outputs: Outputs) -> str:
    lines, labels = zip(*dev(slice(HELD_OUT)), strict=True)
    right = fmean(map(eq, judged_positive(outputs, lines), labels))
    return (
        f"{STEERING} steers. Met is the verdict of another model: logistic regression on n-grams "
        f"and {ENCODER}, fitted to dev lines, and right on {right:.1%} of {len(lines)} others. "
        "DeleteRetrieve and DualRL were trained for this task, and no model run here was."
    )


TASK = benchmark(
    "yelp",
    targets,
    lambda: [target(*line) for line in dev(slice(HELD_OUT))],
    [overlaps],
    ["grammatical", "faithful"],
    met=reversed_sentiment,
    readable=lambda _, text: typed(text),
    title="Yelp: reverse a review's sentiment, and keep the rest",
    note=_note,
)
