"""The findings of a run under tools, in the one shape that the page shows."""

from collections.abc import Iterator

from cufault_report.documents.common import (
    CallSite,
    FindingDetail,
    Frame,
    HungThread,
    LabelledStack,
    ToolFinding,
    ToolRecord,
)
from cufault_report.documents.fence import EvidentPool, Fault, Fence, Leak, SlackWrite
from cufault_report.documents.trace import TraceSite
from cufault_report.text import count_of
from cufault_report.views.program import describe_address, describe_line


def findings_of(record: ToolRecord) -> list[ToolFinding]:
    """The failed ones first."""
    findings = list(record.findings)
    if isinstance(record, Fence) and not findings:
        findings = list(_from_fence_lists(record))
    return sorted(findings, key=lambda finding: not finding.failed)


def source_frame(place: ToolFinding | LabelledStack | CallSite | HungThread) -> Frame | None:
    line = (place.source.file, place.source.line) if place.source else None
    return next((frame for frame in place.stack if (frame.file, frame.line) == line), None)


def describe_place(place: ToolFinding | EvidentPool | TraceSite) -> str:
    if place.source:
        return f"{place.source.file}:{place.source.line}"
    places = (describe_line(frame) or describe_address(frame) for frame in place.stack)
    return next(filter(None, places), "an unknown place")


def _from_fence_lists(fence: Fence) -> Iterator[ToolFinding]:
    """A record of cufault 0.1.0 has only these lists."""
    for fault in fence.faults:
        suspects = [kernel or "a graph or an unnamed kernel" for kernel in fault.kernels]
        rows = {
            "seen by": fault.function,
            "suspects": "\n".join(suspects + ["an earlier kernel"] * fault.more_kernels),
        }
        yield _finding("fault", fault.error, fault, rows)
    for write in fence.slack_writes:
        message = (
            f"a write at offset {write.offset} of an allocation of "
            f"{count_of(write.bytes, 'byte')}: {count_of(write.changed, 'byte')} changed"
        )
        yield _finding("redzone_write", message, write, {"kernel": write.kernel})
    for leak in fence.leaks:
        message = f"leaked {count_of(leak.bytes, 'byte')} in {count_of(leak.count, 'allocation')}"
        yield _finding("leak", message, leak, {}, failed=fence.options.fail_on_leaks)


def _finding(
    kind: str,
    message: str,
    entry: Fault | SlackWrite | Leak,
    rows: dict[str, str | None],
    *,
    failed: bool = True,
) -> ToolFinding:
    return ToolFinding(
        tool="fence",
        kind=kind,
        message=message,
        failed=failed,
        details=tuple(FindingDetail(label=key, text=text) for key, text in rows.items() if text),
        stack_label="stack" if isinstance(entry, Fault) else "allocated",
        source=entry.source,
        stack=entry.stack,
    )
