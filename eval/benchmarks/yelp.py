"""Yelp (Li et al. 2018): turn a review sentence's sentiment, and keep the rest."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from nltk import NaiveBayesClassifier, everygrams, word_tokenize

from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.data import data_file
from ctrlgen.eval.measure import Score

TOKENIZER = "13a"  # sacrebleu's default, which evens out the references' own splitting
Judge = Callable[[str], bool]  # whether a text is positive


class Problem(NamedTuple):
    source: str
    to_positive: bool
    references: Sequence[str] = ()


def problems() -> list[Problem]:
    """The test lines, the negative ones first, each with four human rewrites."""
    return [
        Problem(source, not positive, references)
        for positive in (False, True)
        for source, *references in zip(
            _lines("sentiment.test", positive),
            *(_lines(f"reference{k}", positive) for k in range(4)),
            strict=True,
        )
    ]


def tuning() -> list[Problem]:
    return [Problem(line, not p) for p in (False, True) for line in _lines("sentiment.dev", p)]


def published(system: Literal["dualrl", "delete_retrieve"]) -> list[str]:
    """That system's own outputs for `problems`."""
    return _lines(system, False) + _lines(system, True)


def _lines(name: str, positive: bool) -> list[str]:
    lines = data_file(f"yelp/{name}.{positive:d}").read_bytes().splitlines()
    return [line.decode(errors="replace").strip() for line in lines]  # one is not valid UTF-8


def train_judge(labelled: Sequence[Problem]) -> Judge:
    """Naive Bayes on words and word pairs, which shares nothing with a classifier that steers."""

    def features(text: str) -> dict[tuple[str, ...], bool]:
        return dict.fromkeys(everygrams(text.split(), max_len=2), True)

    classifier = NaiveBayesClassifier.train(
        (features(one.source), not one.to_positive) for one in labelled
    )
    return lambda text: classifier.classify(features(text))


def split(text: str) -> str:
    """As the references are: in lower case, and split as the Penn Treebank is."""
    text = text.lower().replace(" ''", '"')  # in text already split, nltk would take it to open
    return " ".join(word_tokenize(text, preserve_line=True))


def scores(asked: Sequence[Problem], texts: Sequence[str], judge: Judge) -> dict[str, Score]:
    texts = [*map(split, texts)]
    turned = [judge(text) == one.to_positive for one, text in zip(asked, texts, strict=True)]
    return {
        "accuracy": Score.of(turned),
        "BLEU, references": bleu(texts, [one.references for one in asked], TOKENIZER),
        "BLEU, source": bleu(texts, [[one.source] for one in asked], TOKENIZER),
    }
