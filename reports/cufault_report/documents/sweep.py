"""The format cufault-sweep."""

from msgspec import Struct, field

from cufault_report.documents.record import Number, Record, Source, Summary


class Frame(Struct):
    function: str | None = None
    file: str | None = None
    line: int | None = None
    module: str | None = None
    offset: int | None = None


class Program(Struct):
    ending: str
    status: int | None = None
    signal: int | None = None
    seconds: Number | None = None
    output: str = ""
    errors: str = ""


class Site(Struct, kw_only=True):
    id: str
    call: str
    function: str
    error: str
    code: int
    sticky: bool
    class_: str = field(name="class")
    failed: bool
    program: Program
    kernel: str | None = None
    bytes: int | None = None
    source: Source | None = None
    stack: tuple[Frame, ...] = ()
    rule: str | None = None
    reason: str | None = None
    replay: str | None = None


class SweepSummary(Summary, kw_only=True):
    recovered: int
    reported: int
    ignored: int
    crashed: int
    hung: int
    not_reached: int


class SweepOptions(Struct):
    jobs: int | None = None
    timeout: Number | None = None
    calls: tuple[str, ...] = ()
    refuse: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    check: str | None = None


class Sweep(Record, kw_only=True):
    summary: SweepSummary
    command: tuple[str, ...]
    sites: tuple[Site, ...]
    options: SweepOptions = field(default_factory=SweepOptions)
    clean: Program | None = None
