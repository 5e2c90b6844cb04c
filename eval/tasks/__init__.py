"""Tasks: inputs, their controls, and the metrics that score the outputs."""
