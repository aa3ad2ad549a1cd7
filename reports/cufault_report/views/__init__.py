"""Arranges and words what the documents say, for the templates to lay out."""
