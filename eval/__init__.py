"""Data, judges and metrics, and the recipes that rebuild what the project ships."""
