"""The built-in controls, one a file."""

from ctrlgen.controls.acrostic import Acrostic
from ctrlgen.controls.chars import Chars
from ctrlgen.controls.classifier import Classifier
from ctrlgen.controls.exclude import Exclude
from ctrlgen.controls.facts import Facts
from ctrlgen.controls.grade import Grade
from ctrlgen.controls.include import Include
from ctrlgen.controls.infill import Infill
from ctrlgen.controls.keywords import Keywords
from ctrlgen.controls.label import Label
from ctrlgen.controls.length import Length
from ctrlgen.controls.like import Like
from ctrlgen.controls.lines import Lines
from ctrlgen.controls.meter import Meter
from ctrlgen.controls.pos import Pos
from ctrlgen.controls.prompt import Prompt
from ctrlgen.controls.regex import Regex
from ctrlgen.controls.rewrite import Rewrite
from ctrlgen.controls.rhyme import Rhyme
from ctrlgen.controls.semantic import Semantic
from ctrlgen.controls.sentences import Sentences
from ctrlgen.controls.span import Span
from ctrlgen.controls.spelling import Spelling
from ctrlgen.controls.syllables import Syllables
from ctrlgen.controls.tree import Tree
from ctrlgen.controls.where import Where
from ctrlgen.controls.word import Word
from ctrlgen.controls.wordlist import Wordlist
from ctrlgen.controls.words import Words
from ctrlgen.sampling.scopes import At, Each

__all__ = [
    "Acrostic",
    "At",
    "Chars",
    "Classifier",
    "Each",
    "Exclude",
    "Facts",
    "Grade",
    "Include",
    "Infill",
    "Keywords",
    "Label",
    "Length",
    "Like",
    "Lines",
    "Meter",
    "Pos",
    "Prompt",
    "Regex",
    "Rewrite",
    "Rhyme",
    "Semantic",
    "Sentences",
    "Span",
    "Spelling",
    "Syllables",
    "Tree",
    "Where",
    "Word",
    "Wordlist",
    "Words",
]
