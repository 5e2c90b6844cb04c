"""Frozen models that draft and score texts, and the checks that a text keeps its meaning.

Start at `writer.py`. Nothing here knows of the Diffusion-LM or of controls.
"""
