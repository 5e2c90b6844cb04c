"""The runner: task × method → samples → figures → page."""
