"""Draws with matplotlib, into SVG that takes its colours from the page."""
