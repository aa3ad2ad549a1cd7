"""The type of a schema's `number`."""

from typing import Annotated

from msgspec import Meta

# The bounds keep out NaN, and whatever would overflow the axis of a plot.
Number = Annotated[float, Meta(ge=-1e18, le=1e18)]
