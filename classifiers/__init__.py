"""Noise-aware networks over latents, and the labellers of their training text."""
