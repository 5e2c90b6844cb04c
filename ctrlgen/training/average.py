"""The moving average of a network's weights, which is what training validates and returns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn


class Average:
    """Of the parameters alone, so that a frozen backbone is never copied."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self._live = nn.ParameterList(network.parameters())
        self._model = AveragedModel(self._live)
        self._model.n_averaged += 1  # the first weights count, and so do those of a checkpoint

    @torch.no_grad()
    def update(self, rate: float) -> None:
        """A parameter without a gradient is frozen, and its average is itself."""
        self._model.multi_avg_fn = get_ema_multi_avg_fn(1 - rate)
        self._model.update_parameters(self._live)
        for average, parameter in zip(self._model.parameters(), self._live, strict=True):
            if parameter.grad is None:
                average.copy_(parameter)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within this block the network has the averaged weights, and the average has its own."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def state_dict(self) -> dict[str, Tensor]:
        with self.applied():
            return {name: value.clone() for name, value in self.network.state_dict().items()}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        with self.applied():
            self.network.load_state_dict(state)

    @torch.no_grad()
    def _swap(self) -> None:
        for average, parameter in zip(self._model.parameters(), self._live, strict=True):
            held = parameter.clone()
            parameter.copy_(average)
            average.copy_(held)
