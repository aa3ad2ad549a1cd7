"""The plot of one variant's overhead: a row for each benchmark, a marker for each mode."""

from collections.abc import Sequence
from itertools import cycle

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, SymmetricalLogLocator

from cufault_report.documents.bench import Gate, Timing
from cufault_report.plots.svg import Colour, inline_svg, page_style
from cufault_report.text import one_line, shortened
from cufault_report.views.grouping import group_by
from cufault_report.views.timings import Overheads

MAX_ROWS = 60
_MAX_LABEL_LENGTH = 48
_LINEAR_UP_TO_PERCENT = 10
_LOGARITHMIC_FROM_PERCENT = 50

# In inches.
_WIDTH = 11.5
_ROW_HEIGHT = 0.21
_LEFT, _RIGHT, _TOP, _BOTTOM = 3.5, 0.3, 0.55, 0.5

# Shapes tell the modes apart where colours cannot.
_MODE_STYLES = (
    ("o", Colour.ACCENT),
    ("s", Colour.ACCENT_2),
    ("D", Colour.TEXT),
    ("^", Colour.MUTED),
)

Row = list[Timing]


def overhead_plot(overheads: Overheads, plot_id: str) -> Markup:
    rows = _rows(overheads)
    title = f"Overhead of {overheads.variant} over {overheads.baseline}"
    height = _TOP + len(rows) * _ROW_HEIGHT + _BOTTOM
    with page_style(plot_id):
        figure = Figure(figsize=(_WIDTH, height))
        figure.subplots_adjust(
            left=_LEFT / _WIDTH,
            right=1 - _RIGHT / _WIDTH,
            bottom=_BOTTOM / height,
            top=1 - _TOP / height,
        )
        axes = figure.add_subplot()
        _draw_percent_axis(axes, overheads.timings)
        _draw_rows(axes, rows)
        legend = _draw_intervals(axes, rows, overheads)
        if overheads.gate:
            legend += _draw_gate(axes, overheads.gate)
        figure.legend(handles=legend, loc="upper right", ncols=len(legend), frameon=False)
        return inline_svg(figure, f"{title}. The table of timings has the numbers.")


def _rows(overheads: Overheads) -> list[Row]:
    rows = overheads.by_benchmark
    if len(rows) > MAX_ROWS:
        rows.sort(key=lambda row: -max(timing.overhead_percent.median for timing in row))
    return rows[:MAX_ROWS]


def _draw_percent_axis(axes: Axes, timings: Sequence[Timing]) -> None:
    label = "Overhead: median and 95% interval"
    if any(abs(each.overhead_percent.median) > _LOGARITHMIC_FROM_PERCENT for each in timings):
        axes.set_xscale("symlog", linthresh=_LINEAR_UP_TO_PERCENT, linscale=0.5)
        axes.xaxis.set_major_locator(
            SymmetricalLogLocator(linthresh=_LINEAR_UP_TO_PERCENT, base=10, subs=(1, 3))
        )
        axes.xaxis.set_minor_locator(NullLocator())
        label += f" (logarithmic beyond {_LINEAR_UP_TO_PERCENT}%)"
    axes.set_xlabel(label)
    axes.xaxis.set_major_formatter(lambda percent, _: f"{percent:+,g}%" if percent else "0")
    axes.tick_params(length=0, pad=6, labeltop=True)
    axes.spines[:].set_visible(False)
    axes.grid(axis="x", linewidth=0.6)
    axes.axvline(0, color=Colour.MUTED.value, linewidth=1)


def _draw_rows(axes: Axes, rows: Sequence[Row]) -> None:
    several_suites = len({row[0].suite for row in rows}) > 1
    names = [f"{row[0].suite}: " * several_suites + row[0].benchmark for row in rows]
    axes.set_yticks(range(len(rows)), [_label(name) for name in names])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    for position in range(0, len(rows), 2):
        axes.axhspan(
            position - 0.5, position + 0.5, color=Colour.PANEL.value, linewidth=0, zorder=0
        )


def _draw_intervals(axes: Axes, rows: Sequence[Row], overheads: Overheads) -> list[Line2D]:
    """Returns the legend's entries."""
    # The modes of a row share its height, so that their intervals do not hide each other.
    placed = [
        (position + 0.8 * ((slot + 0.5) / len(row) - 0.5), timing)
        for position, row in enumerate(rows)
        for slot, timing in enumerate(row)
    ]
    gate = overheads.gate
    judged = {(each.suite, each.benchmark, each.mode) for each in gate.judged} if gate else None
    legend = []
    styles = dict(zip(overheads.modes, cycle(_MODE_STYLES)))
    for mode, points in group_by(placed, lambda point: point[1].mode).items():
        marker, colour = styles[mode]
        heights = [height for height, _ in points]
        intervals = [timing.overhead_percent for _, timing in points]
        fills = [
            colour
            if judged is None or (each.suite, each.benchmark, mode) in judged
            else Colour.SURFACE
            for _, each in points
        ]
        lows, highs = [each.low for each in intervals], [each.high for each in intervals]
        axes.hlines(heights, lows, highs, color=colour.value, linewidth=1.3)
        axes.scatter(
            [each.median for each in intervals],
            heights,
            s=18,
            marker=marker,
            facecolors=[fill.value for fill in fills],
            edgecolors=colour.value,
            zorder=3,
        )
        name = _label(mode or "overhead")
        legend.append(Line2D([], [], marker=marker, markersize=4.5, color=colour.value, label=name))
    return legend


def _draw_gate(axes: Axes, gate: Gate) -> list[Line2D]:
    """Returns the legend's entries."""
    budget = gate.max_overhead_percent
    line = axes.axvline(
        budget, color=Colour.BAD.value, linestyle="--", label=f"budget, {budget:g}%"
    )
    hollow = Line2D(
        [],
        [],
        marker="o",
        fillstyle="none",
        linestyle="",
        color=Colour.MUTED.value,
        label="not judged",
    )
    return [hollow, line]


def _label(name: str) -> str:
    return shortened(one_line(name), _MAX_LABEL_LENGTH)
