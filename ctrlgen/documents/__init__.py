"""Holding a document to controls: reading its sentences, mending some, and putting them back."""
