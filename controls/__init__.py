"""The built-in controls, one a file."""

from ctrlgen.controls.length import Length
from ctrlgen.controls.pos import Pos

__all__ = ["Length", "Pos"]
