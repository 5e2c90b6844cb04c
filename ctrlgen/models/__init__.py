"""The diffusion model: its noise schedule, the denoiser's interface, and one file a recipe."""
