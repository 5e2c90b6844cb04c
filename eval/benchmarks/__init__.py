"""Public benchmarks: their inputs, and their own ways of scoring."""
