"""Scorers and controls that follow the definitions of public benchmarks."""
