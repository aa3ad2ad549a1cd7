"""Turns a figure into an element of the page."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure


class Colour(Enum):
    """Colours to draw with. Each becomes the page's CSS variable of the same name."""

    TEXT = "#000001"
    MUTED = "#000002"
    RULE = "#000003"
    PANEL = "#000004"
    SURFACE = "#000005"
    ACCENT = "#000006"
    ACCENT_2 = "#000007"
    BAD = "#000008"


@contextmanager
def page_style(plot_id: str) -> Iterator[None]:
    """Draw and export inside this. It also ignores the user's own matplotlibrc."""
    style = {
        "svg.fonttype": "none",  # Text stays text, for search and for screen readers.
        "svg.hashsalt": plot_id,  # The ids are then the same each time, and unique in the page.
        "text.parse_math": False,
        "text.color": Colour.TEXT.value,
        "font.size": 9,
        "axes.edgecolor": Colour.RULE.value,
        "axes.labelcolor": Colour.MUTED.value,
        "xtick.color": Colour.MUTED.value,
        "ytick.color": Colour.TEXT.value,
        "grid.color": Colour.RULE.value,
    }
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The browser sets the text, in fonts of its own.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def inline_svg(figure: Figure, description: str) -> Markup:
    file = io.BytesIO()
    figure.savefig(file, format="svg", transparent=True)
    svg = ElementTree.fromstring(file.getvalue())
    # The metadata has the time in it, and the style sheet would apply to the whole page.
    for parent in svg.findall(".//{*}metadata/..") + svg.findall(".//{*}style/.."):
        parent[:] = [child for child in parent if not child.tag.endswith(("}metadata", "}style"))]
    for element in svg.iter():
        _adapt_to_html(element)
    svg.attrib = {"viewBox": svg.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(svg, encoding="unicode"))


def _adapt_to_html(element: ElementTree.Element) -> None:
    element.tag = _without_namespace(element.tag)
    element.attrib = {_without_namespace(name): value for name, value in element.items()}
    if element.tag == "g":
        element.attrib.pop("id", None)  # Every figure numbers its groups from 1.
    if style := element.get("style"):
        for colour in Colour:
            style = style.replace(colour.value, f"var(--{colour.name.lower().replace('_', '-')})")
        element.set("style", style)


def _without_namespace(name: str) -> str:
    return name.rpartition("}")[2]
