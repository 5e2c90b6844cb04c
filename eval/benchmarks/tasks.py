"""The benchmarks behind one interface: what each method is asked, and how its texts are judged."""

import copy
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

from ctrlgen import Control
from ctrlgen.controls import Chars, Classifier, Keywords, Rewrite
from ctrlgen.eval.benchmarks import collie, commongen, examples, yelp
from ctrlgen.eval.benchmarks.collie_controls import HasWords, PlacedWords, Sentence, ShortWords
from ctrlgen.eval.benchmarks.linear_judge import ENCODER, LinearJudge
from ctrlgen.eval.benchmarks.memo import remembered, source_of
from ctrlgen.eval.measure import Score
from ctrlgen.eval.readings import Item

STEERING = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# What each task asks for, and how often GPT-4 meets it, in percent.
COLLIE = {
    "sent01": ("exactly n characters", 9.5),
    "sent02": ("n words, with the 4th, 8th and 11th given", 0.4),
    "sent03": ("at least n words, none over m characters", 48.5),
    "sent04": ("three given words", 95.1),
}
GELATO = {
    "GeLaTo, without the concept pairs (Zhang et al. 2023)": {"Coverage": 100, "BLEU-4": 30.3},
    "GeLaTo, with them": {"Coverage": 100, "BLEU-4": 34.0},
}


class Request(NamedTuple):
    controls: Sequence[Control]
    instruction: str  # the same, as a prompt


class Task(ABC):
    name: str
    title: str
    exact = True  # an automaton can hold a text to it, and `problem.met` is its definition
    question: tuple[str, str] | None = None  # of `readings`, beside grammar; and its column
    published: Mapping[str, Mapping[str, float]] = {}  # in percent, by system and column

    def __init__(self, tuning: bool = False) -> None:
        self.tuning = tuning

    @property
    @abstractmethod
    def problems(self) -> Sequence[Any]: ...

    @abstractmethod
    def request(self, problem: Any) -> Request: ...

    @abstractmethod
    def solved(self) -> list[tuple[Any, str]]:
        """Problems with their answers, for a prompt."""

    def for_tuning(self) -> Self:
        other = copy.copy(self)
        other.tuning = True
        vars(other).pop("problems", None)
        return other

    def first(self, count: int | None) -> list[int]:
        """Places in `problems`, in an order that is fixed but mixes the sources."""
        places = range(len(self.problems))
        return sorted(places, key=lambda i: hashlib.sha256(b"%d" % i).digest())[:count]

    def met(self, asked: Sequence[Any], texts: Sequence[str]) -> list[bool]:
        return [problem.met(text) for problem, text in zip(asked, texts, strict=True)]

    def overlaps(self, asked: Sequence[Any], texts: Sequence[str]) -> dict[str, Score]:
        return {}

    def human(self) -> list[str]:
        """A reference for each problem, if the data has them."""
        return [problem.references[0] for problem in self.problems if problem.references]

    def others(self) -> dict[str, list[str]]:
        """Other systems' texts for each problem, to be scored like ours."""
        return {}

    def readable(self, text: str) -> str:
        """As the fluency judge and the labels see it."""
        return text

    def item(self, problem: Any, text: str) -> Item:
        """What its own `question` is asked about."""
        return text

    def note(self) -> str:
        return ""


class Collie(Task):
    def __init__(self, name: str, tuning: bool = False) -> None:
        super().__init__(tuning)
        wish, gpt_4 = COLLIE[name]
        self.name, self.title = name, f"COLLIE {name}: {wish}"
        self.published = {"GPT-4 (Yao et al. 2024)": {"Met": gpt_4}}

    @cached_property
    def problems(self) -> list[collie.Problem]:
        return collie.tuning(self.name) if self.tuning else collie.problems(self.name)

    def request(self, problem: collie.Problem) -> Request:
        match problem:
            case "sent01", count:
                controls = [Sentence(), Chars(count)]
                wish = f"of exactly {count} characters"
            case "sent02", (count, given):
                controls = [Sentence(given), PlacedWords(count, given)]
                wish = f"of {count} words whose 4th, 8th and 11th words are: {', '.join(given)}"
            case "sent03", (fewest, longest):
                controls = [Sentence(), ShortWords(fewest, longest)]
                wish = f"of at least {fewest} words, none longer than {longest} letters"
            case _, given:
                controls = [Sentence(given), HasWords(given)]
                wish = f"that contains the words: {', '.join(given)}"
        return Request(controls, f"Write a sentence {wish}.")

    def solved(self) -> list[tuple[Any, str]]:
        return [(collie.problem_of(self.name, text), text) for text in examples.SENTENCES]

    def human(self) -> list[str]:
        return []


class CommonGen(Task):
    name, title = "commongen", "CommonGen dev: an everyday scene from given concepts"
    question = "plausible", "Plausible"
    published = GELATO

    @cached_property
    def problems(self) -> list[commongen.Problem]:
        return commongen.tuning()[::30] if self.tuning else commongen.dev()

    def request(self, problem: commongen.Problem) -> Request:
        wish = f"about an everyday scene, with the words: {', '.join(problem.concepts)}"
        return Request([Keywords(problem.concepts)], f"Write a sentence {wish}.")

    def solved(self) -> list[tuple[Any, str]]:
        return [(commongen.Problem(k.split(), []), text) for k, text in examples.SCENES.items()]

    def overlaps(self, asked: Sequence[Any], texts: Sequence[str]) -> dict[str, Score]:
        return commongen.overlaps(asked, texts)

    def note(self) -> str:
        return (
            "Met means every concept, by lemma. GeLaTo's GPT-2 large was tuned on CommonGen's own "
            "sentences, and no model run here was. Its BLEU is from its own scorer."
        )


class Yelp(Task):
    name, title = "yelp", "Yelp: turn a review's sentiment, and keep the rest"
    exact = False
    question = "faithful", "Sound and faithful"

    def __init__(
        self, cache: Path, tuning: bool = False, steering: str = STEERING, encoder: str = ENCODER
    ) -> None:
        super().__init__(tuning)
        self.cache, self.steering, self.encoder = cache, steering, encoder

    @cached_property
    def problems(self) -> list[yelp.Problem]:
        return yelp.tuning() if self.tuning else yelp.problems()

    def request(self, problem: yelp.Problem) -> Request:
        source, label = yelp.typed(problem.source), ("negative", "positive")[problem.to_positive]
        controls = [Rewrite(source), Classifier(self.steering, label)]
        return Request(controls, f"Change a few words to make this review {label}: {source}")

    def solved(self) -> list[tuple[Any, str]]:
        turns = enumerate(examples.REVIEWS)
        return [(yelp.Problem(pair[i % 2], not i % 2), pair[1 - i % 2]) for i, pair in turns]

    @cached_property
    def judge(self) -> LinearJudge:
        def fit() -> LinearJudge:
            return LinearJudge.fit(texts, [not one.to_positive for one in lines], self.encoder)

        lines = yelp.judges_lines()
        texts = [yelp.split(one.source) for one in lines]
        key = texts, self.encoder, source_of("linear_judge")
        return remembered(self.cache / "judge", key, LinearJudge, fit)

    def met(self, asked: Sequence[Any], texts: Sequence[str]) -> list[bool]:
        return yelp.turned(asked, texts, self.judge)

    def overlaps(self, asked: Sequence[Any], texts: Sequence[str]) -> dict[str, Score]:
        return yelp.overlaps(asked, texts)

    def others(self) -> dict[str, list[str]]:
        copied = {"The source, copied": [problem.source for problem in self.problems]}
        if self.tuning:
            return copied
        return copied | {
            "DeleteRetrieve (Li et al. 2018), rescored": yelp.published("delete_retrieve"),
            "DualRL (Luo et al. 2019), rescored": yelp.published("dualrl"),
        }

    def readable(self, text: str) -> str:
        return yelp.typed(text)

    def item(self, problem: yelp.Problem, text: str) -> Item:
        return text, yelp.typed(problem.source)

    def note(self) -> str:
        def accuracy() -> float:
            return 1 - fmean(self.met(unseen, [one.source for one in unseen]))

        unseen = yelp.tuning()
        right = remembered(self.cache / "judge", (self.judge, unseen), float, accuracy)
        return (
            f"{self.steering} steers. Met is the verdict of another model: logistic regression on "
            f"n-grams and {self.encoder}, fitted to dev lines, and right on {right:.1%} of "
            f"{len(unseen)} others. DeleteRetrieve and DualRL were trained for this task, and no "
            "model run here was. No automaton applies, so there is no masked baseline."
        )


def all_tasks(cache: Path, tuning: bool = False) -> dict[str, Task]:
    tasks = [*(Collie(n, tuning) for n in collie.TASKS), CommonGen(tuning), Yelp(cache, tuning)]
    return {task.name: task for task in tasks}
