"""Generated from docs/schemas/cufault-sweep.schema.json by scripts/generate_types.py."""

from msgspec import Struct, field

from cufault_report.documents import common
from cufault_report.documents.number import Number


class ProgramFile(Struct, kw_only=True):
    path: str
    digest: str


class Site(common.CallSite, kw_only=True):
    rule: str | None = None
    error: str
    code: int
    sticky: bool
    class_: str = field(name="class")
    failed: bool
    reason: str | None = None
    program: common.Program
    replay: str | None = None
    gpu_hang: str | None = None


class SweepSummary(common.Summary, kw_only=True):
    recovered: int
    reported: int
    ignored: int
    crashed: int
    hung: int
    not_reached: int


class SweepOptions(Struct, kw_only=True):
    jobs: int | None = None
    timeout: Number | None = None
    calls: tuple[str, ...] = ()
    refuse: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    check: str | None = None
    isolation: bool | None = None


class SweepSelection(Struct, kw_only=True):
    partial: bool
    found: int
    sites: tuple[str, ...]
    except_: tuple[str, ...] = field(name="except")
    shard: str | None = None


class Sweep(common.Record, kw_only=True):
    summary: SweepSummary
    command: tuple[str, ...]
    options: SweepOptions = field(default_factory=SweepOptions)
    selection: SweepSelection | None = None
    program_files: tuple[ProgramFile, ...] = ()
    resumed: int | None = None
    clean: common.Program | None = None
    sites: tuple[Site, ...]
