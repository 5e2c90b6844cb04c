"""Text in and out: tokens, vocabularies and their inverses."""
