"""ctrlgen itself: at a preset, with other settings, or with one of its constants changed."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ctrlgen import DiffusionLM
from ctrlgen.eval.generations import Batch, Generation, generate
from ctrlgen.eval.harness.cache import folder_digest
from ctrlgen.eval.harness.task import Method, Prepared
from ctrlgen.files.locate import locate, weights_digest


def sampler(
    name: str, label: str = "", constants: Mapping[str, Any] | None = None, **settings: Any
) -> Method:
    """`settings` are keywords of `stream`. `constants` are patched, by their full dotted names."""
    return Method(name, label or name, lambda task, _: prepared(task.model, constants, **settings))


def prepared(
    model: str,
    constants: Mapping[str, Any] | None = None,
    note: str = "",
    writer: str | None = None,
    **settings: Any,
) -> Prepared:
    write = partial(_write, model, writer, constants or {}, settings)
    models = folder_digest(locate(model)), writer and (writer, folder_digest(Path(writer)))
    note += f"; writer: {Path(writer).name}" if writer else ""
    return Prepared(write, (models, constants, settings), note, weights(model))


def weights(model: str) -> str:
    return f"{Path(model).name} {weights_digest(model)}"


@cache
def load(model: str, writer: str | None = None) -> DiffusionLM:
    """Once in each process."""
    return DiffusionLM.from_pretrained(model, writer=writer)


def _write(
    model: str, writer: str | None, constants: Any, settings: Any, batch: Batch, n: int, seed: int
) -> list[Generation]:
    with ExitStack() as patches:
        for name, value in constants.items():
            patches.enter_context(patch(name, value))
        return generate(load(model, writer), batch, n, seed, **settings)
