"""Generated from docs/schemas/cufault-diff.schema.json by scripts/generate_types.py."""

from msgspec import Struct

from cufault_report.documents import common


class TraceDifference(Struct, kw_only=True):
    operation: int
    side: str
    inputs_equal: bool
    other_kernel: bool
    reaches_host: bool
    finding: common.ToolFinding


class TraceDiff(Struct, kw_only=True):
    operations: int
    timeline: tuple[int, ...]
    difference: TraceDifference | None = None


class Side(Struct, kw_only=True):
    path: str
    started: str | None = None
    complete: bool
    host: str | None = None
    gpu: str | None = None


class ValueChange(Struct, kw_only=True):
    name: str
    old: str | None = None
    new: str | None = None


class Change(Struct, kw_only=True):
    kind: str | None = None
    heading: str
    regression: bool
    title: str
    suite: str | None = None
    case: str | None = None
    detector: str | None = None
    old: str
    new: str
    values: tuple[ValueChange, ...] = ()
    software: str | None = None
    rerun: str | None = None
    accepted: str | None = None


class EnvironmentChange(Struct, kw_only=True):
    name: str
    old: str | None = None
    new: str | None = None


class Diff(Struct, kw_only=True):
    verdict: str
    headline: str
    exit_code: int | None = None
    compares: str | None = None
    old: Side
    new: Side
    compared: int
    left_out: int
    known_bugs: int = 0
    environment: tuple[EnvironmentChange, ...] = ()
    warnings: tuple[str, ...] = ()
    changes: tuple[Change, ...]
    trace: TraceDiff | None = None
