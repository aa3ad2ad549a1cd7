"""Generated from docs/schemas/cufault-trace.schema.json by scripts/generate_types.py."""

from msgspec import Struct

from cufault_report.documents import common


class SiteAndBuffer(Struct, kw_only=True):
    site: str
    allocation: str


class TraceSite(Struct, kw_only=True):
    number: int
    id: str
    kind: str
    function: str
    kernel: str | None = None
    library: str | None = None
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class TraceSummary(common.Summary, kw_only=True):
    checksums: int
    results: int


class TraceOptions(Struct, kw_only=True):
    runs: int
    nan: str | None = None
    isolation: bool


class FirstVarying(Struct, kw_only=True):
    operation: int
    text: str


class Noise(Struct, kw_only=True):
    workspaces: tuple[str, ...]
    varying: tuple[SiteAndBuffer, ...]
    unordered: tuple[SiteAndBuffer, ...]
    reordered: tuple[str, ...]


class Trace(common.ToolRecord, kw_only=True):
    summary: TraceSummary
    options: TraceOptions
    runs: int
    first_varying: FirstVarying | None = None
    noise: Noise
    sites: tuple[TraceSite, ...]
