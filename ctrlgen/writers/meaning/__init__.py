"""Rules that hold a text to its source or its facts, with no model. They read English only.

They compare words, so they err toward refusing, and they cannot see who does what to whom, or that
one word is the opposite of another. The entailment model checks those.

Start at `rewrite.py` and `facts.py`.
"""
