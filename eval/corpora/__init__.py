"""The text that the shipped models and the judges learn from."""
