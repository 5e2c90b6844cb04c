"""Human text: a target's own sentence, or else corpus sentences that meet it."""

import random
from itertools import islice

from ctrlgen.eval.generations import Batch, Generation
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.tasks.text import meeting
from ctrlgen.text.tokens import detokenize


def _prepare(task: Task, _: Options) -> Prepared:
    parts = task.corpus.dev(), task.corpus.train()
    pool = [tokens for part in parts for tokens in random.Random(0).sample(part, len(part))]

    def write(batch: Batch, n: int, _: int) -> list[Generation]:
        return [
            Generation(target=i, text=detokenize(tokens))
            for i, target in batch.items()
            for tokens in ([target.source] if target.source else islice(meeting(target, pool), n))
        ]

    return Prepared(write)


HUMAN = Method("human", "Human text", _prepare, "human")
