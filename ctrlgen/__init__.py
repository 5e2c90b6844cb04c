"""Plug-and-play controllable text generation with a frozen Diffusion-LM."""
