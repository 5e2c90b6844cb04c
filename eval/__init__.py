"""Evaluation. The loose modules and `bench` are in the wheel; the other folders need a clone."""
