"""Makes any text safe to display. Escaping it for HTML is Jinja's job."""

import re

# Controls except tab and newline, invisible and bidirectional marks, and non-characters.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069"
    r"\ud800-\udfff\ufeff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""The text with each unprintable character escaped, as \x1b or \u202e."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0]).strip("'"), text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", r"\n")


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
