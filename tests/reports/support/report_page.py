"""Reads a page without a browser."""

from bs4 import BeautifulSoup


def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def texts(element, selector):
    """The text of each match, with its white space as a browser shows it."""
    return [" ".join(match.get_text().split()) for match in element.select(selector)]
