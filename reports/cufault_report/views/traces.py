"""A trace, and the comparison of two, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from cufault_report.documents.diff import TraceDiff
from cufault_report.documents.trace import Trace, TraceSite
from cufault_report.text import count_of
from cufault_report.views.findings import describe_place


@dataclass(frozen=True)
class NoiseRow:
    cause: str
    operation: str
    allocation: str


@dataclass(frozen=True)
class Step:
    """A stretch of a timeline. Its operations are numbered from 1, as in a finding."""

    first: int
    last: int
    differing: int

    @property
    def size(self) -> int:
        return self.last - self.first + 1


def describe_repeats(trace: Trace) -> str:
    if varying := trace.first_varying:
        return f"the results vary from operation {varying.operation + 1:,} on"
    if trace.runs < 2:  # noqa: PLR2004 (it takes two to compare)
        return "one run cannot show whether the results repeat"
    return f"the results were the same in {trace.runs:,} runs"


def noise_rows(trace: Trace) -> list[NoiseRow]:
    sites = {site.id: site for site in trace.sites}

    def operation(site_id: str) -> str:
        return _describe_operation(sites[site_id]) if site_id in sites else f"site {site_id}"

    def allocation(site_id: str) -> str:
        if site_id in sites:
            return describe_place(sites[site_id])
        # What a download wrote has no allocation, and so the ID 0.
        return f"site {site_id}" if site_id.strip("0") else ""

    noise = trace.noise
    pairs = {"varies between runs": noise.varying, "shared by streams in no order": noise.unordered}
    return [
        *(
            NoiseRow(cause, operation(each.site), allocation(each.allocation))
            for cause, group in pairs.items()
            for each in group
        ),
        *(NoiseRow("comes in another order", operation(each), "") for each in noise.reordered),
        *(NoiseRow("a library's workspace", "", allocation(each)) for each in noise.workspaces),
    ]


def timeline_steps(diff: TraceDiff) -> Iterator[Step]:
    """Only those that hold an operation, since a short trace has fewer operations than steps."""
    steps = len(diff.timeline)
    for index, differing in enumerate(diff.timeline):
        before, last = (-(-each * diff.operations // steps) for each in (index, index + 1))
        if last > before:
            yield Step(before + 1, last, min(max(differing, 0), last - before))


def describe_timeline(diff: TraceDiff) -> str:
    differing = sum(step.differing for step in timeline_steps(diff))
    operations = count_of(diff.operations, "operation")
    counts = f"Checksums differ in {f'{differing:,}' if differing else 'none'} of the new trace's"
    if diff.difference is None:
        return f"{counts} {operations}."
    number = diff.difference.operation + 1
    side = " of the old trace" if diff.difference.side == "old" else ""
    return f"The results part at operation {number:,}{side}. {counts} {operations}."


def _describe_operation(site: TraceSite) -> str:
    return f"{site.kernel or site.kind} at {describe_place(site)}"
