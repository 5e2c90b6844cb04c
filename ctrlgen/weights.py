"""Networks on disk: half-precision safetensors, with their description in the header."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ctrlgen.errors import BundleError

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Weights:
    tensors: dict[str, Tensor]
    header: dict[str, Any]

    @classmethod
    def of(cls, network: nn.Module, **header: Any) -> Self:
        tensors = {
            name: (value.half() if value.is_floating_point() else value).cpu().contiguous()
            for name, value in network.state_dict().items()
        }
        return cls(tensors, header)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with safe_open(path, "pt") as file:
                names = file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
                return cls(tensors, json.loads((file.metadata() or {}).get("ctrlgen", "{}")))
        except (OSError, SafetensorError, ValueError) as error:
            raise BundleError(f"{path} is missing or damaged ({error}). Copy it again.") from error

    def to_bytes(self) -> bytes:
        return save(self.tensors, {"ctrlgen": json.dumps(self.header)})

    def load_into(self, network: Network) -> Network:
        """Fill `network`, and freeze it."""
        try:
            network.load_state_dict(self.tensors)
        except RuntimeError as error:
            raise BundleError(
                f"the saved weights do not fit the {type(network).__name__} that the config "
                "describes. The files come from different models: copy the whole folder again."
            ) from error
        return network.eval().requires_grad_(False)
