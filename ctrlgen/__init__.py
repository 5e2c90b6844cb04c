"""Plug-and-play controllable text generation with a frozen Diffusion-LM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ctrlgen.bundle import Bundle
    from ctrlgen.contract import check_control
    from ctrlgen.control import Control, Review
    from ctrlgen.errors import CtrlgenError, InputError
    from ctrlgen.lm import DiffusionLM
    from ctrlgen.models.state import State
    from ctrlgen.sampling.sample import Sample, Score, Step
    from ctrlgen.text.layout import Gap, Layout
    from ctrlgen.writers.brief import Brief

__all__ = [
    "Brief",
    "Bundle",
    "Control",
    "CtrlgenError",
    "DiffusionLM",
    "Gap",
    "InputError",
    "Layout",
    "Review",
    "Sample",
    "Score",
    "State",
    "Step",
    "check_control",
]
_MODULES = ("errors", "text.layout", "models.state", "sampling.sample", "control", "lm", "contract")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `ctrlgen --help` does not wait for torch."""
    if name in __all__:
        modules = (import_module(f"ctrlgen.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module 'ctrlgen' has no attribute {name!r}")
