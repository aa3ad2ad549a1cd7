"""Generated from docs/schemas/cufault-inject.schema.json by scripts/generate_types.py."""

from msgspec import Struct

from cufault_report.documents import common


class Firing(common.CallSite, kw_only=True):
    ordinal: int
    process: int
    damaged_byte: int | None = None


class Rule(Struct, kw_only=True):
    rule: str
    error: str | None = None
    code: int | None = None
    sticky: bool
    call: str
    effect: str
    matched: int
    fired: int
    firings: tuple[Firing, ...]


class Inject(common.ToolRecord, kw_only=True):
    rules: tuple[Rule, ...]
