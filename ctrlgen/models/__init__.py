"""The diffusion model: its noise schedule, the denoiser's interface, and a file for each recipe."""
