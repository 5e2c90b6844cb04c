"""The diffusion model: its noise schedule and its two denoisers."""
