"""Rules that hold a text to its source or its facts, with no model. They read English only.

They compare words, so they err toward refusing, and they cannot see who does what to whom, or that
one word is the opposite of another. The entailment model checks those.
"""

from ctrlgen.writers.meaning.difference import Difference
from ctrlgen.writers.meaning.facts import facts_faults
from ctrlgen.writers.meaning.rewrite import dropped, is_reworded, rewrite_faults
from ctrlgen.writers.meaning.words import new_words

__all__ = ["Difference", "dropped", "facts_faults", "is_reworded", "new_words", "rewrite_faults"]
