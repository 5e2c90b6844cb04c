"""The built-in controls, one a file."""

from ctrlgen.controls.chars import Chars
from ctrlgen.controls.classifier import Classifier
from ctrlgen.controls.exclude import Exclude
from ctrlgen.controls.facts import Facts
from ctrlgen.controls.include import Include
from ctrlgen.controls.infill import Infill
from ctrlgen.controls.keywords import Keywords
from ctrlgen.controls.label import Label
from ctrlgen.controls.length import Length
from ctrlgen.controls.like import Like
from ctrlgen.controls.pos import Pos
from ctrlgen.controls.prompt import Prompt
from ctrlgen.controls.regex import Regex
from ctrlgen.controls.rewrite import Rewrite
from ctrlgen.controls.semantic import Semantic
from ctrlgen.controls.span import Span
from ctrlgen.controls.spelling import Spelling
from ctrlgen.controls.tree import Tree
from ctrlgen.controls.where import Where
from ctrlgen.controls.word import Word
from ctrlgen.controls.wordlist import Wordlist
from ctrlgen.controls.words import Words

__all__ = [
    "Chars",
    "Classifier",
    "Exclude",
    "Facts",
    "Include",
    "Infill",
    "Keywords",
    "Label",
    "Length",
    "Like",
    "Pos",
    "Prompt",
    "Regex",
    "Rewrite",
    "Semantic",
    "Span",
    "Spelling",
    "Tree",
    "Where",
    "Word",
    "Wordlist",
    "Words",
]
