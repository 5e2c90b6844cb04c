"""The built-in controls, one a file."""

from ctrlgen.controls.exclude import Exclude
from ctrlgen.controls.include import Include
from ctrlgen.controls.infill import Infill
from ctrlgen.controls.label import Label
from ctrlgen.controls.length import Length
from ctrlgen.controls.pos import Pos
from ctrlgen.controls.semantic import Semantic
from ctrlgen.controls.span import Span
from ctrlgen.controls.tree import Tree

__all__ = ["Exclude", "Include", "Infill", "Label", "Length", "Pos", "Semantic", "Span", "Tree"]
