"""Networks on disk: half-precision safetensors, with their description in the header."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ctrlgen.errors import BundleError, CtrlgenError, describe

Network = TypeVar("Network", bound=nn.Module)
_HEADER = TypeAdapter(dict[str, Any])


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Within this block, a failure is that file's damage."""
    try:
        yield
    except CtrlgenError:
        raise
    except (OSError, SafetensorError, ValueError, LookupError, TypeError, RuntimeError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else str(error)[:200]
        raise BundleError(f"{path} is missing or damaged ({cause}). Copy it again.") from error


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
        with reading(path):
            with safe_open(path, "pt") as file:
                names = file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
                header = _HEADER.validate_json((file.metadata() or {}).get("ctrlgen", "{}"))
            if bad := [name for name, value in tensors.items() if not value.isfinite().all()]:
                raise ValueError(f"{bad[0]} holds numbers that are not finite")
        return cls(tensors, header)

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
