"""Noise-aware networks over latents, the labellers of their training text, and text classifiers."""
