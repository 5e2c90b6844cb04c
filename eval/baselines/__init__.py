"""The left-to-right methods that the paper compares itself with."""
