"""Sorts, groups and describes the documents' contents, for the templates to lay out."""
