"""How well the shipped models do on targets made from dev text."""
