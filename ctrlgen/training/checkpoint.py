"""A training run's whole state in one file, from which it continues as if never stopped."""

import hashlib
import io
import pickle
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.optim import Optimizer

from ctrlgen.errors import BundleError
from ctrlgen.files import write_atomically
from ctrlgen.history import History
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
        state = {
            "format_version": FORMAT_VERSION,
            "identity": self.identity,
            "history": self.history.model_dump(),
            "weights": self.task.state_dict(),
            "average": self.average.state_dict(),
            "best": self.best,
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
        }
        buffer = io.BytesIO()
        torch.save(state, buffer)
        write_atomically({self.path: buffer.getvalue()})

    def restore(self) -> None:
        """Take up the saved state, if there is one."""
        if self.path is None or not self.path.exists():
            return
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
            raise BundleError(f"{self.path} is damaged. Move it away to start again.") from error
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
