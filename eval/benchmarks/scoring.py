"""From saved generations to the figures of one task."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel

from ctrlgen.eval import readings
from ctrlgen.eval.benchmarks.memo import remembered, source_of
from ctrlgen.eval.benchmarks.rows import OURS
from ctrlgen.eval.benchmarks.tasks import Task
from ctrlgen.eval.measure import Score
from ctrlgen.eval.metrics import distinct_ngrams
from ctrlgen.eval.table.runs import Run
from ctrlgen.eval.teacher import FluencyJudge
from ctrlgen.text.tokens import tokenize

HUMAN = "A human reference"
MET, GRAMMATICAL, BOTH = "Met", "Grammatical", "Met and grammatical"
PERPLEXITY, VARIETY, SECONDS = "Perplexity", "Distinct 4-grams", "Seconds"
_SCORERS = ("collie", "commongen", "yelp", "linear_judge", "overlap", "tasks", "scoring")

Figures = dict[str, Score | float | None]  # by column. None awaits its labels


class Line(NamedTuple):
    row: str | None  # if it was generated here
    label: str
    inputs: int
    figures: Figures


class Judged(BaseModel):
    met: list[bool]
    overlaps: dict[str, Score]
    perplexity: float | None


class Scorer(NamedTuple):
    teacher: str
    load_teacher: Callable[[str], FluencyJudge]
    cache: Path

    def lines(self, task: Task, runs: Mapping[str, Run]) -> Iterator[Line]:
        """Ours is also scored on just the inputs of any baseline that has fewer."""
        sizes = sorted({len(run.generations) for run in runs.values()})
        for row, run in runs.items():
            most = len(run.generations)
            for size in [n for n in sizes if n == most or (row == OURS and n < most)]:
                made = run.generations[:size]
                figures = self._figures(task, {g.target: g.text for g in made}, labelled=True)
                yield Line(row, run.note, size, figures | {SECONDS: fmean(g.seconds for g in made)})
        places = task.first(sizes[-1])
        for label, texts in (task.others() | {HUMAN: task.human()}).items():
            if texts:
                figures = self._figures(task, {i: texts[i] for i in places}, labelled=False)
                if label == HUMAN:  # it would be compared with itself
                    figures = {k: v for k, v in figures.items() if not k.startswith("BLEU")}
                yield Line(None, label, len(places), figures)

    def _figures(self, task: Task, written: Mapping[int, str], labelled: bool) -> Figures:
        """A label is filed with its text, so the benchmarks' own texts get none."""
        asked, texts = [task.problems[i] for i in written], list(written.values())
        readable = [*map(task.readable, texts)]

        def judge() -> Judged:
            some = [text for text in readable if text]
            perplexity = self.load_teacher(self.teacher).perplexity(some) if some else None
            met, overlaps = task.met(asked, texts), task.overlaps(asked, texts)
            return Judged(met=met, overlaps=overlaps, perplexity=perplexity)

        key = task.name, asked, texts, self.teacher, source_of(*_SCORERS)
        judged = remembered(self.cache / "scores", key, Judged, judge)
        figures: Figures = {MET: Score.of(judged.met)}
        if labelled:
            first = readable[: readings.READ]
            sound = _labels("grammatical", first, task)
            both = sound and [met and yes for met, yes in zip(judged.met, sound, strict=False)]
            figures |= {GRAMMATICAL: _share(sound), BOTH: _share(both)}
            if task.question:
                question, column = task.question
                figures[column] = _share(_labels(question, [*map(task.item, asked, first)], task))
        variety = distinct_ngrams([tokenize(text.lower()) for text in readable])
        return {**figures, **judged.overlaps, PERPLEXITY: judged.perplexity, VARIETY: variety}


def _labels(question: str, items: Sequence[readings.Item], task: Task) -> list[bool] | None:
    """All the answers, or None. The test split's missing ones are queued."""
    if not task.tuning:
        readings.queue(question, items)
    found = readings.answers(question, items)
    return None if None in found else [*map(bool, found)]


def _share(answers: Sequence[bool] | None) -> Score | None:
    return Score.of(answers) if answers else None
