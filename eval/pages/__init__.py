"""Results pages: which methods run on which tasks. `command.py` lists them."""
