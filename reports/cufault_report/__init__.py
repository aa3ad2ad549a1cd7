"""Renders the records of cufault as one HTML file. It judges nothing: the records do."""
