"""The plot of where two traces differ, from the first operation to the last."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cufault_report.documents.diff import TraceDiff
from cufault_report.plots.svg import Colour, inline_svg, page_style
from cufault_report.views.traces import Step, describe_timeline, timeline_steps

_MAX_OPERATIONS = 10**15  # More would not be exact on an axis.
_MIN_PERCENT = 5  # One operation among thousands must still show.

# In inches.
_WIDTH, _HEIGHT = 11.5, 2.2
_LEFT, _RIGHT, _TOP, _BOTTOM = 0.75, 0.45, 0.4, 0.5


def timeline_plot(diff: TraceDiff, plot_id: str) -> Markup | None:
    steps = list(timeline_steps(diff))
    parting = diff.difference.operation + 1 if diff.difference else None
    # The old trace may be the longer one, and part after the new one has ended.
    end = max(diff.operations, parting or 0)
    if not steps or end > _MAX_OPERATIONS:
        return None
    with page_style(plot_id):
        figure = Figure(figsize=(_WIDTH, _HEIGHT))
        figure.subplots_adjust(
            left=_LEFT / _WIDTH,
            right=1 - _RIGHT / _WIDTH,
            bottom=_BOTTOM / _HEIGHT,
            top=1 - _TOP / _HEIGHT,
        )
        axes = figure.add_subplot()
        _draw_axes(axes, end)
        legend = _draw_steps(axes, steps)
        figure.legend(handles=legend, loc="lower right", ncols=2, frameon=False, borderaxespad=0)
        if parting is not None and parting > 0:
            _draw_parting(axes, parting, end)
        return inline_svg(figure, describe_timeline(diff))


def _draw_axes(axes: Axes, end: int) -> None:
    axes.set_xlim(0.5, end + 0.5)
    axes.set_xlabel("Operation")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=(1, 2, 5, 10)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylim(0, 100)
    axes.set_ylabel("Share that differs")
    axes.set_yticks((0, 50, 100), ("0", "50%", "100%"), color=Colour.MUTED.value)
    axes.tick_params(length=0, pad=6)
    axes.spines[:].set_visible(False)


def _draw_steps(axes: Axes, steps: Sequence[Step]) -> list[Patch]:
    """Returns the legend's entries."""
    # A share and not a count, which would rise and fall with the rounding of a step's size.
    shares = {
        step: max(100 * step.differing / step.size, _MIN_PERCENT)
        for step in steps
        if step.differing
    }
    layers = (
        ("same checksums", Colour.RULE, dict.fromkeys(steps, 100.0)),
        ("other checksums", Colour.BAD, shares),
    )
    for _, colour, heights in layers:
        axes.bar(
            [step.first - 0.5 for step in heights],
            list(heights.values()),
            [step.size for step in heights],
            align="edge",
            color=colour.value,
            edgecolor=Colour.SURFACE.value,
            linewidth=0.8,
        )
    return [Patch(color=colour.value, label=label) for label, colour, _ in layers]


def _draw_parting(axes: Axes, number: int, end: int) -> None:
    colour = Colour.TEXT.value
    axes.plot(
        (number, number),
        (0, 110),
        color=colour,
        linewidth=1.5,
        marker="v",
        markevery=[1],
        clip_on=False,
    )
    is_early = 2 * number <= end
    axes.annotate(
        f"the results part at operation {number:,}",
        (number, 110),
        xytext=(8 if is_early else -8, 0),
        textcoords="offset points",
        ha="left" if is_early else "right",
        va="center",
        fontweight="bold",
        annotation_clip=False,
    )
