"""The pages of the manual."""

import re

from programs import SOURCE

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/*/*.md"), *SOURCE.glob("reports/**/*.md")])


def blocks_in(page):
    """The language and the text of each fenced block."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())


def section(page, heading):
    """The text under a heading of the page, up to the next heading of any level."""
    text = (SOURCE / "docs" / page).read_text()
    return re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", text)[1]
