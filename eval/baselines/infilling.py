"""Left-to-right infilling: from the left context only, and with the right one read first."""

import time
from collections.abc import Sequence

from ctrlgen.controls.infill import consensus
from ctrlgen.eval.baselines.conditional import Plain
from ctrlgen.eval.baselines.search import sample
from ctrlgen.eval.baselines.trainer import BaselineTrainer
from ctrlgen.eval.benchmarks.anlg import pair_of
from ctrlgen.eval.generations import Generation, Writer
from ctrlgen.eval.goals import InfillGoal
from ctrlgen.eval.left_to_right import LeftToRight, NextWordTask
from ctrlgen.eval.metrics import Tokens
from ctrlgen.text.tokens import detokenize, tokenize
from ctrlgen.text.vocabulary import START, Vocabulary
from ctrlgen.training.batches import EXACT

CANDIDATES = 50  # for minimum Bayes risk, as Diffusion-LM has in the paper
TOP_K = 20
Triple = tuple[Tokens, Tokens, Tokens]  # before the gap, in it, and after it


def _prompt(left: Tokens, right: Tokens, with_right: bool) -> list[str]:
    return [*right, *left] if with_right else [*left]


def train_infiller(
    trainer: BaselineTrainer, train: Sequence[Triple], dev: Sequence[Triple], sees_right: bool
) -> LeftToRight:
    """It learns texts in the order: right context, left context, gap.

    The left-only model is that one, tuned further on texts with no right context.
    """

    def task(lm: LeftToRight, with_right: bool) -> NextWordTask:
        train_set, validation_set = (
            trainer.canvases(
                [[*_prompt(left, right, with_right), *gap] for left, gap, right in part]
            )
            for part in (train, dev)
        )
        return NextWordTask(lm, train_set, validation_set, EXACT)

    lm = trainer.trained("infiller", task(trainer.blank(), True), trainer.budget.base)
    if sees_right:
        return lm
    return trainer.trained("left-only", task(lm.requires_grad_(), False), trainer.budget.tuned)


def infiller(
    lm: LeftToRight, vocabulary: Vocabulary, sees_right: bool, temperature: float
) -> Writer:
    def answer(target: int, goal: InfillGoal, seed: int) -> Generation:
        start = time.perf_counter()
        ids = vocabulary.encode(_prompt(tokenize(goal.left), tokenize(goal.right), sees_right))
        texts, _ = sample(Plain(lm, [START, *ids[-64:]]), CANDIDATES, seed, TOP_K, temperature)
        gaps = [vocabulary.decode(text) for text in texts]
        text = goal.filled(detokenize(gaps[consensus(gaps)]))
        calls = (max(map(len, gaps)) + 1, 0)
        seconds = round(time.perf_counter() - start, 4)
        return Generation(target=target, text=text, calls=calls, seconds=seconds)

    return lambda targets, n, seed: [
        answer(i, pair_of(target), hash((seed, i, k)) % 2**32)
        for i, target in enumerate(targets)
        for k in range(n)
    ]
