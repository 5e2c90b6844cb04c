"""The metrics that most tasks share. A metric is a function from outputs to named figures."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any, Self

import numpy as np

from ctrlgen.eval.figures import NUMBER, SHARE, Figure, Figures, Style, ratio
from ctrlgen.eval.generations import Generation, by_target
from ctrlgen.eval.goals import Target
from ctrlgen.eval.labellers import Labeller
from ctrlgen.eval.metrics import Tokens, distinct_ngrams
from ctrlgen.eval.teacher import FluencyJudge, HubTeacher

# The figure that sums up a kind of goal, where it is not named after the goal.
HEADLINES = {"pos": "tags", "tree": "tree F1"}
PERPLEXITY = NUMBER._replace(better=-1)


@dataclass(frozen=True)
class Outputs:
    """What one method wrote for one task, and the judges that metrics may use."""

    targets: Sequence[Target]
    generations: Sequence[Generation]
    teacher: FluencyJudge | None = None
    training_text: Container[Tokens] | None = None
    varied: Sequence[Generation] = ()  # many more samples of a few targets
    # remember(key, compute) may return a stored result. `compute` may use no code outside eval/.
    remember: Callable[[object, Callable[[], Any]], Any] = lambda _, compute: compute()
    reread: bool = False  # whether texts that have labels are queued for reading again

    @property
    def texts(self) -> list[str]:
        return [generation.text for generation in self.generations]

    @property
    def pairs(self) -> list[tuple[Target, str]]:
        return [(self.targets[g.target], g.text) for g in self.generations]

    @property
    def labellers(self) -> set[Labeller]:
        return {one for t, _ in self.pairs for goal in t.goals for one in goal.labellers}

    def edited(self, edit: Callable[[Target, str], str]) -> Self:
        pairs = zip(self.generations, self.pairs, strict=True)
        return replace(
            self, generations=[g.model_copy(update={"text": edit(*p)}) for g, p in pairs]
        )

    def units(self) -> list[list[int]]:
        """The samples in each unit of the bootstrap: a target, or if there is one, a sample."""
        groups = defaultdict(list)
        for i, generation in enumerate(self.generations):
            groups[generation.target].append(i)
        return [*groups.values()] if len(groups) > 1 else [[i] for i in range(len(self.texts))]

    def figure(
        self, counts: Iterable[Sequence[float]], style: Style, statistic: Any = ratio
    ) -> Figure:
        """From a row of counts for each sample."""
        rows = np.array([*counts], float)
        return Figure(np.array([rows[unit].sum(0) for unit in self.units()]), style, statistic)

    def mean(self, values: Iterable[float], style: Style) -> Figure:
        return self.figure(((value, 1) for value in values), style)

    def losses(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's mean loss under the teacher, and 1. An empty text is left out, as (0, 0)."""
        teacher, rows = self.teacher, np.zeros((len(texts), 2))
        if teacher and (written := [i for i, text in enumerate(texts) if text.strip()]):
            some = [texts[i] for i in written]
            judge, slow = partial(teacher.losses, some), isinstance(teacher, HubTeacher)
            rows[written, 0] = self.remember((teacher.name, some), judge) if slow else judge()
            rows[written, 1] = 1
        return rows


Metric = Callable[[Outputs], Figures]


def measure(outputs: Outputs, metrics: Iterable[Metric]) -> Figures:
    return {name: figure for metric in metrics for name, figure in metric(outputs).items()}


def success(outputs: Outputs) -> Figures:
    """The goals' scores, averaged per target and then over targets."""
    pairs, texts = outputs.pairs, [generation.tokens for generation in outputs.generations]
    for labeller in outputs.labellers:
        labeller(texts)
    scores = defaultdict(list)
    for unit in outputs.units():
        for name, score in _scores(pairs[unit[0]][0], [texts[i] for i in unit]).items():
            scores[name].append(score)
    return {name: Figure.mean(values) for name, values in scores.items()}


def _scores(target: Target, texts: Sequence[Tokens]) -> dict[str, float]:
    """Goals of one kind share a figure, which is then their mean."""
    scores = defaultdict(list)
    for goal in target.goals:
        for name, score in goal.scores(texts).items():
            scores[name].append(score)
    if len(target.goals) > 1:
        scores["all at once"] = [*map(target.met, texts)]
    return {name: fmean(values) for name, values in scores.items()}


def headline(figures: Figures, target: Target) -> float:
    """One number for success: the mean of each goal's main figure."""
    return fmean(figures[HEADLINES.get(goal.name, goal.name)].value for goal in target.goals)


def agreement(outputs: Outputs) -> Figures:
    """How often a sample's own verdict on a control is the judge's."""
    counts = []
    for g in outputs.generations:
        pairs = zip(outputs.targets[g.target].goals, g.verdicts or (), strict=False)
        verdicts = [(goal, met) for goal, met in pairs if met is not None]
        counts.append((sum(goal.met(g.tokens) == met for goal, met in verdicts), len(verdicts)))
    style = SHARE._replace(better=1)
    return {"Verdict agrees": outputs.figure(counts, style)} if np.any(counts) else {}


def exp_mean(loss: float, count: float) -> float:
    return math.exp(ratio(loss, count))


def perplexity(outputs: Outputs) -> Figures:
    losses = outputs.losses(outputs.texts)
    return {"Perplexity": outputs.figure(losses, PERPLEXITY, exp_mean)} if losses.any() else {}


def distinct(outputs: Outputs) -> Figures:
    """Within each target's samples."""
    groups = by_target(outputs.generations).values()
    shares = (distinct_ngrams([g.tokens for g in group]) for group in groups)
    return {"Distinct 4-grams": Figure.mean(shares, NUMBER)}


def verbatim(outputs: Outputs) -> Figures:
    copies = (g.tokens in (outputs.training_text or ()) for g in outputs.generations)
    return {"Verbatim": outputs.mean(copies, SHARE._replace(better=-1))}


def length(outputs: Outputs) -> Figures:
    def deviation(squares: float, total: float, count: float) -> float:
        return math.sqrt(max(squares / count - (total / count) ** 2, 0))

    lengths, style = [len(g.tokens) for g in outputs.generations], NUMBER._replace(digits=1)
    spread = outputs.figure(((n * n, n, 1) for n in lengths), style, deviation)
    return {"Length": outputs.mean(lengths, style), "… deviation": spread}


def cost(outputs: Outputs) -> Figures:
    calls, classifier, seconds = np.mean([(*g.calls, g.seconds) for g in outputs.generations], 0)
    figures = {"Seconds": Figure.mean([seconds], Style("cost", better=-1))} if seconds else {}
    counts = {"Calls": calls, "Classifier calls": classifier} if calls else {}
    return {n: Figure.mean([c], Style("cost", digits=0)) for n, c in counts.items()} | figures
