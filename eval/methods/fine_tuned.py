"""FT: a language model tuned for each kind of goal. Several compose as a product of experts."""

from collections.abc import Callable

from ctrlgen.eval.baselines.conditional import GoalReader, GoalTask, Product, Reading
from ctrlgen.eval.baselines.search import Scorer, beam_search, sample
from ctrlgen.eval.baselines.trainer import Columns, trainer_of
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.methods.fairness import at_our_time


def _experts(task: Task, options: Options) -> Callable[[Columns], Scorer]:
    trainer = trainer_of(task.corpus, options.runs)
    networks = [trainer.reader(GoalReader, GoalTask, kind) for kind in task.kinds]
    return lambda columns: Product([Reading(*pair) for pair in zip(networks, columns, strict=True)])


def _sampling(task: Task, options: Options) -> Callable[[int], Prepared]:
    """For any n, the best of n samples by the model's own likelihood."""
    experts, trainer = _experts(task, options), trainer_of(task.corpus, options.runs)

    def best_of(n: int) -> Prepared:
        def decode(columns: Columns, seed: int) -> list[list[int]]:
            repeated = [[goal for goal in column for _ in range(n)] for column in columns]
            texts, scores = sample(experts(repeated), len(repeated[0]), seed)
            pools = (range(first, first + n) for first in range(0, len(texts), n))
            return [texts[max(pool, key=scores.__getitem__)] for pool in pools]

        return trainer.prepared(decode, (len(task.kinds), 0), ("FT", n))

    return best_of


def _best(task: Task, options: Options) -> Prepared:
    return at_our_time(_sampling(task, options), task, options)


def _search(task: Task, options: Options) -> Prepared:
    experts, trainer = _experts(task, options), trainer_of(task.corpus, options.runs)
    return trainer.prepared(lambda c, _: beam_search(experts(c), len(c[0])), (1, 0), "FT-search")


SAMPLE = Method("ft-sample", "FT-sample", lambda *given: _sampling(*given)(1), "baseline")
PRODUCT = SAMPLE._replace(name="poe", label="FT product of experts")
SEARCH = Method("ft-search", "FT-search", _search, "baseline")
BEST = Method("ft-best", "FT, best of n at our time", _best, "baseline")
