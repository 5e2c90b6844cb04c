"""A training run's whole state in one file, from which it continues as if never stopped."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor
from torch.optim import Optimizer

from ctrlgen.errors import BundleError
from ctrlgen.files.atomic import check_writable, write_atomically
from ctrlgen.models.history import History
from ctrlgen.training.average import Average
from ctrlgen.training.task import Task, TrainConfig

FORMAT_VERSION = 1
# Settings that may change between runs; other `steps` or `minutes` lengthen or shorten it.
_FREE_SETTINGS = {"steps", "minutes", "decay_share", "validate_every", "compile"}


class Checkpoint:
    def __init__(
        self,
        path: Path | None,
        task: Task,
        optimizers: Sequence[Optimizer],
        config: TrainConfig,
        history: History | None = None,
    ) -> None:
        """With no `path`, nothing is read or written."""
        self.path, self.task, self.optimizers = path, task, optimizers
        self.history = history.model_copy(deep=True) if history else History()
        self.average = Average(task)
        self.best: dict[str, Tensor] = {}
        shapes = {name: tuple(value.shape) for name, value in task.state_dict().items()}
        self.identity = {
            **config.model_dump(exclude=_FREE_SETTINGS),
            "corpus": task.train_set.digest(),
            "latent space": task.context,
            "network": hashlib.sha256(repr(shapes).encode()).hexdigest(),
        }

    @property
    def optimizer_steps(self) -> int:
        """Fewer than the history's, where the run went on from a bundle with fresh optimisers."""
        states = (state for optimizer in self.optimizers for state in optimizer.state.values())
        return max((int(state.get("step", 0)) for state in states), default=0)

    def save(self) -> None:
        if self.path is None:
            return
        weights = self.task.state_dict()
        average = _shared(self.average.state_dict(), weights)
        state = {
            "format_version": FORMAT_VERSION,
            "identity": self.identity,
            "history": self.history.model_dump(),
            "weights": weights,
            "average": average,
            "best": _shared(self.best, average),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
        }
        write_atomically({self.path: partial(_write, state)})

    def restore(self) -> None:
        """Take up the saved state, if there is one. Fail now if it could not be saved."""
        if self.path is None:
            return
        check_writable(self.path)
        if not self.path.exists():
            return
        try:
            self._take_up(torch.load(self.path, map_location="cpu", weights_only=True))
        except (BundleError, PermissionError, MemoryError):
            raise
        except Exception as error:  # an unpickler can raise anything
            raise BundleError(f"{self.path} is damaged. Move it away to start again.") from error

    def _take_up(self, state: dict[str, Any]) -> None:
        if state["format_version"] > FORMAT_VERSION:
            raise BundleError(f"{self.path} was written by a newer ctrlgen. Upgrade to resume it.")
        if changed := [k for k, v in state["identity"].items() if self.identity.get(k) != v]:
            raise BundleError(
                f"{self.path} belongs to a run with another {', '.join(changed)}. "
                "Restore those settings, or train into another folder."
            )
        self.history = History.model_validate(state["history"])
        self.best = state["best"]
        self.task.load_state_dict(state["weights"])
        self.average.load_state_dict(state["average"])
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)


def _shared(tensors: dict[str, Tensor], others: dict[str, Tensor]) -> dict[str, Tensor]:
    """With equal tensors made one, which is saved once: a frozen weight is its own average."""
    return {k: others[k] if torch.equal(v, others[k]) else v for k, v in tensors.items()}


def _write(state: dict[str, Any], file: BinaryIO) -> None:
    try:
        torch.save(state, file)
    except RuntimeError as error:  # its zip writer hides a full disk behind an error of its own
        raise error.__context__ or error from None
