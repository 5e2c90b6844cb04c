"""Generated text with what it was asked for and what it cost."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from ctrlgen import DiffusionLM, InputError
from ctrlgen.eval.goals import Target
from ctrlgen.files.tables import fold, read_rows
from ctrlgen.text.tokens import Tokens, detokenize


class Generation(BaseModel):
    target: int  # its place in a list of targets
    text: str
    verdicts: list[bool] | None = None  # the generator's own, for each control
    calls: tuple[int, int] = (0, 0)  # of the language model, and of classifiers
    seconds: float = 0.0

    @property
    def tokens(self) -> list[str]:
        return Tokens(self.text)  # so that characters are counted as they were written


# From targets, the samples for each and a seed, to generations.
Writer = Callable[[Sequence[Target], int, int], list[Generation]]


def generate(
    lm: DiffusionLM, targets: Sequence[Target], n: int, seed: int, **options: Any
) -> list[Generation]:
    """`n` for each target, in order. The time is shared out evenly."""
    # On one thread the process's own time is the same thing, and other jobs do not lengthen it.
    alone = torch.get_num_threads() == 1 and lm.bundle.device.type == "cpu"
    clock = time.process_time if alone else time.perf_counter
    start = clock()
    samples = list(lm.stream([target.specs for target in targets], n, seed, **options))
    seconds = round((clock() - start) / len(samples), 4)
    return [
        Generation(
            target=sample.request,
            text=sample.text,
            verdicts=[verdict.satisfied for verdict in sample.controls],
            calls=(sample.evaluations.denoiser, sample.evaluations.classifier),
            seconds=seconds,
        )
        for sample in samples
    ]


def of_tokens(target: int, tokens: Sequence[str], **fields: Any) -> Generation:
    return Generation(target=target, text=detokenize(tokens), **fields)


def by_target(generations: Iterable[Generation]) -> dict[int, list[Generation]]:
    groups: dict[int, list[Generation]] = {}
    for generation in generations:
        groups.setdefault(generation.target, []).append(generation)
    return groups


def read_others(
    path: Path, encoding: str | None = None
) -> tuple[list[list[str]], list[Generation]]:
    """The different lists of controls in a file of {"controls": [...], "text": ...}, and its rows.

    A control is a spec, or an object with one, as `ctrlgen generate --json` prints it.
    """
    places: dict[tuple[str, ...], int] = {}
    generations = []
    for where, cells in read_rows(path, ("text", "controls").__contains__, encoding):
        row = {fold(name): value for name, value in cells}
        given = row.get("controls", [])
        items = given if isinstance(given, list) else [given]
        specs = [item.get("spec") if isinstance(item, dict) else item for item in items]
        text = row.get("text", "" if specs else None)  # an empty output is scored, as a failure
        if not all(isinstance(item, str) for item in [text, *specs]):
            raise InputError(f'{where}: write {{"controls": ["length=20"], "text": "…"}}.')
        place = places.setdefault(tuple(map(str, specs)), len(places))
        generations.append(Generation(target=place, text=text))
    return [list(specs) for specs in places], generations
