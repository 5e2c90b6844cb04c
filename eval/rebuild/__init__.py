"""How each set of weights that the project ships is trained."""
