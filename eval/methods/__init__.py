"""Methods: the ways of writing a text for a target."""
