"""Left-to-right infilling: with the right context read first, or from the left context only."""

from dataclasses import replace
from functools import partial

from ctrlgen.controls.infill import consensus
from ctrlgen.eval.baselines.conditional import Plain
from ctrlgen.eval.baselines.search import sample
from ctrlgen.eval.baselines.trainer import BaselineTrainer, Budget
from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.corpora import stories
from ctrlgen.eval.generations import Batch, Generation
from ctrlgen.eval.harness.runner import run
from ctrlgen.eval.harness.scoring import outputs_of
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.left_to_right import LeftToRight, NextWordTask
from ctrlgen.eval.tasks.infill import gap
from ctrlgen.text.tokens import detokenize, tokenize
from ctrlgen.text.vocabulary import START, Vocabulary
from ctrlgen.training.batches import EXACT
from ctrlgen.training.task import TrainConfig

CANDIDATES = 50  # for minimum Bayes risk, as Diffusion-LM has in the paper
TOP_K = 20
TEMPERATURES = (0.5, 0.75, 1.0)
TUNING_PAIRS = 150  # BLEU is too noisy on fewer
BUDGET = Budget(
    # This gives about as many words as the stories model has.
    model=Budget().model.model_copy(update={"min_count": 23, "dropout": 0.0}),
    base=TrainConfig(steps=6000, batch_tokens=2048, keep_best=True, seed=2),
)


def _train(sees_right: bool, options: Options) -> tuple[LeftToRight, BaselineTrainer]:
    """It learns texts in the order: right context, left context, gap.

    The left-only model is that one, tuned further on texts with no right context.
    """
    parts = [*map(stories.triples, stories.split())]
    whole = [[[*right, *left, *middle] for left, middle, right in part] for part in parts]
    trainer = BaselineTrainer(whole[0], whole[1], options.runs, BUDGET)
    train, dev = map(trainer.canvases, whole)
    lm = trainer.trained("infiller", NextWordTask(trainer.blank(), train, dev, EXACT), BUDGET.base)
    if sees_right:
        return lm, trainer
    train, dev = (trainer.canvases([[*left, *middle] for left, middle, _ in p]) for p in parts)
    task = NextWordTask(lm.requires_grad_(), train, dev, EXACT)
    return trainer.trained("left-only", task, BUDGET.tuned), trainer


def _prepared(
    lm: LeftToRight, vocabulary: Vocabulary, sees_right: bool, temperature: float
) -> Prepared:
    def answer(i: int, left: str, right: str, seed: int) -> Generation:
        ids = vocabulary.encode(tokenize(right) * sees_right + tokenize(left))
        texts, _ = sample(Plain(lm, [START, *ids[-64:]]), CANDIDATES, seed, TOP_K, temperature)
        gaps = [vocabulary.decode(text) for text in texts]
        text = f"{left} {detokenize(gaps[consensus(gaps)])} {right}"
        return Generation(target=i, text=text, calls=(max(map(len, gaps)) + 1, 0))

    def write(batch: Batch, n: int, seed: int) -> list[Generation]:
        draws = ((i, target.quoted, k) for i, target in batch.items() for k in range(n))
        return [answer(i, left, right, hash((seed, i, k)) % 2**32) for i, (left, right), k in draws]

    return Prepared(write, (BUDGET, sees_right, temperature))


def _prepare(sees_right: bool, task: Task, options: Options) -> Prepared:
    lm, trainer = _train(sees_right, options)
    make = partial(_prepared, lm, trainer.vocabulary, sees_right)
    tuning = replace(task.for_tuning(None), targets=lambda: task.tuning()[-TUNING_PAIRS:])

    def quality(temperature: float) -> float:
        gaps = outputs_of(
            tuning, run(tuning, "tuning", make(temperature), options), options
        ).edited(gap)
        return bleu(gaps.texts, [target.references for target, _ in gaps.pairs]).value

    best, size = max(TEMPERATURES, key=quality), trainer.describe().partition(", then")[0]
    more = "" if sees_right else f", then {BUDGET.tuned.steps:,} with no right context"
    tuned = f"temperature {best:g}, tuned among {list(TEMPERATURES)}"
    return make(best)._replace(note=f"{size}{more}, on stories with no download address; {tuned}")


LEFT_ONLY = Method("left-only", "Left context only", partial(_prepare, False), "baseline")
INFILLER = Method("infiller", "Autoregressive infiller", partial(_prepare, True), "baseline")
