"""Each baseline as a function from targets to generations."""

import time
from collections.abc import Callable, Sequence

from ctrlgen.eval.baselines import fudge
from ctrlgen.eval.baselines.conditional import Plain, Product, Reading
from ctrlgen.eval.baselines.pplm import UPDATES, Pplm
from ctrlgen.eval.baselines.search import Scorer, beam_search, sample
from ctrlgen.eval.baselines.trainer import BaselineTrainer
from ctrlgen.eval.generations import Generation, Writer, of_tokens
from ctrlgen.eval.goals import Goal, Target

Columns = list[list[Goal]]  # for each kind of goal in a task, that goal in every row
Decode = Callable[[Columns, int], list[list[int]]]  # from goals and a seed to word ids


def fine_tuned(trainer: BaselineTrainer, kinds: Sequence[str], best_of: int = 1) -> Writer:
    """FT-sample; for several kinds, the product of experts. It ranks by its own likelihood."""
    experts = _experts(trainer, kinds)

    def decode(columns: Columns, seed: int) -> list[list[int]]:
        repeated = [[goal for goal in column for _ in range(best_of)] for column in columns]
        texts, scores = sample(experts(repeated), len(repeated[0]), seed)
        pools = (range(first, first + best_of) for first in range(0, len(texts), best_of))
        return [texts[max(pool, key=scores.__getitem__)] for pool in pools]

    return _writer(trainer, decode, (len(kinds), 0))


def searched(trainer: BaselineTrainer, kinds: Sequence[str]) -> Writer:
    """FT-search, with four beams."""
    experts = _experts(trainer, kinds)
    return _writer(trainer, lambda c, _: beam_search(experts(c), len(c[0])), (len(kinds), 0))


def with_fudge(trainer: BaselineTrainer, kinds: Sequence[str], weight: float) -> Writer:
    networks = [trainer.reader("discriminator", kind) for kind in kinds]

    def decode(columns: Columns, seed: int) -> list[list[int]]:
        judges = [(Reading(n, goals), weight) for n, goals in zip(networks, columns, strict=True)]
        return sample(fudge.Fudge(Plain(trainer.lm), judges), len(columns[0]), seed, fudge.TOP_K)[0]

    return _writer(trainer, decode, (1, len(kinds)))


def with_pplm(trainer: BaselineTrainer, kinds: Sequence[str], rate: float) -> Writer:
    """PPLM. Each update reads two slots, forward and backward."""
    network = trainer.reader("attribute", *kinds)

    def decode(columns: Columns, seed: int) -> list[list[int]]:
        return sample(Pplm(network, columns[0], rate), len(columns[0]), seed, fudge.TOP_K)[0]

    return _writer(trainer, decode, (2 + 2 * UPDATES, UPDATES))


def _experts(trainer: BaselineTrainer, kinds: Sequence[str]) -> Callable[[Columns], Scorer]:
    networks = [trainer.reader("expert", kind) for kind in kinds]
    return lambda columns: Product([Reading(*pair) for pair in zip(networks, columns, strict=True)])


def _writer(trainer: BaselineTrainer, decode: Decode, calls_a_token: tuple[int, int]) -> Writer:
    def write(targets: Sequence[Target], n: int, seed: int) -> list[Generation]:
        rows = [target.goals for target in targets for _ in range(n)]
        start = time.perf_counter()
        texts = map(
            trainer.vocabulary.decode, decode(list(map(list, zip(*rows, strict=True))), seed)
        )
        seconds = round((time.perf_counter() - start) / len(rows), 4)
        return [
            of_tokens(
                row // n,
                tokens,
                calls=[calls * (len(tokens) + 1) for calls in calls_a_token],
                seconds=seconds,
            )
            for row, tokens in enumerate(texts)
        ]

    return write
