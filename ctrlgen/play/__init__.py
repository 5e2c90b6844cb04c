"""The page of `ctrlgen play`. It needs the `play` extra."""
