"""The prompted baseline: the writer alone, asked again until an answer passes the exact checks.

It has the same instructions and examples as in ctrlgen, and stops when ctrlgen's time has passed.
"""

import copy
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path
from typing import Any

from ctrlgen import Bundle
from ctrlgen.controls import Classifier
from ctrlgen.devices import pick_device
from ctrlgen.eval.generations import Batch, Generation, clock
from ctrlgen.eval.goals import Instruction, Target
from ctrlgen.eval.harness.cache import folder_digest
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.methods.fairness import our_seconds
from ctrlgen.eval.methods.sampler import load
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.tokens import Tokens
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.load import load_writer
from ctrlgen.writers.pretrained import WRITER
from ctrlgen.writers.writer import Writer

ROUND = 4  # drafts at a time
Drafts = Callable[[Any, Brief, Instruction, list[int]], list[str]]  # one for each seed


def retrying(
    name: str, drafts: Drafts, tries: int = 0, loader: Callable[..., Writer] | None = None
) -> Method:
    """With `tries`, it drafts just that many, whatever ctrlgen's time."""

    def prepare(task: Task, options: Options) -> Prepared:
        writer, model = options.writer or WRITER, task.model
        seconds = 0 if tries else our_seconds(task, options)

        def answer(i: int, target: Target, seed: object) -> Generation:
            loaded, texts = (loader or load_writer)(writer, pick_device()), list[str]()
            brief = target.instruction.brief or brief_of(target.prompted(), load(model).bundle)
            seeds, end = (hash((seed, k)) % 2**63 for k in count()), clock() + seconds
            while not texts or clock() < end:
                some = [*islice(seeds, tries or ROUND)]
                texts += (new := drafts(loaded, brief, target.instruction, some))
                if passed := next((t for t in new if _passes(target, t, model)), ""):
                    return Generation(target=i, text=passed, verdicts=[True])
            return Generation(target=i, text=next(filter(None, texts), ""), verdicts=[False])

        def write(batch: Batch, n: int, seed: int) -> list[Generation]:
            return [answer(i, batch[i], (seed, i, k)) for i in batch for k in range(n)]

        budget = f"best of {tries}" if tries else f"asked again for up to {seconds:.1f} s"
        note = f"{Path(writer).name}, {budget}"
        return Prepared(write, (writer, folder_digest(Path(writer))), note)

    return Method(name, name.capitalize(), prepare, "baseline")


def brief_of(target: Target, bundle: Bundle) -> Brief:
    """What ctrlgen would tell the writer."""
    controls = [parse_control(c, bundle) if isinstance(c, str) else c for c in target.request]
    settled = (c.within([other for other in controls if other is not c], bundle) for c in controls)
    return Brief.joined([control.brief() for control in settled])


def _passes(target: Target, text: str, model: str) -> bool:
    """The exact checks, and any classifier that steers ctrlgen."""
    for classifier in (copy.copy(c) for c in target.controls if isinstance(c, Classifier)):
        classifier.setup(load(model).bundle)
        if classifier.score([text])[0] < classifier.threshold:
            return False
    return bool(text) and target.met(Tokens(text))


def free_drafts(writer: Writer, brief: Brief, _: Instruction, seeds: list[int]) -> list[str]:
    return [draft.text for draft in writer.drafts(brief, seeds)]


PROMPTED = retrying("prompted", free_drafts)
