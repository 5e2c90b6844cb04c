"""An ablation: ctrlgen without the Diffusion-LM's drafts, edits and score of fluency.

The writer still decodes under the automata, and the rules and the entailment model still check it.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from ctrlgen import InputError
from ctrlgen.eval.harness.task import Method, Prepared
from ctrlgen.eval.methods.sampler import prepared
from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.given import given_texts
from ctrlgen.sampling.search import Search
from ctrlgen.sampling.writer import by_writer


def _no_fluency(_: object, ids: Tensor, *__: object) -> Tensor:
    return torch.zeros(ids.shape, device=ids.device)


def _give_up(search: Search) -> Iterator[list[Candidate]]:
    if not search.pool:
        raise InputError("the writer found no text that meets the constraints.")
    return iter(())


def writer_alone(writer: str | None, preset: str) -> Method:
    def prepare(model: str) -> Prepared:
        changes = {
            "ctrlgen.sampling.loop.PROPOSERS": (given_texts, by_writer, _give_up),
            "ctrlgen.sampling.score.fluency": _no_fluency,
        }
        found = prepared(model, changes, f"{preset} preset", writer, preset=preset)
        return found._replace(key=(found.weights, writer))  # a function's repr differs in each run

    return Method("no-diffusion", "ctrlgen, no Diffusion-LM", lambda task, _: prepare(task.model))
