"""Generated from docs/schemas/cufault-fence.schema.json by scripts/generate_types.py."""

from msgspec import Struct, field

from cufault_report.documents import common


class Fault(Struct, kw_only=True):
    error: str
    code: int
    function: str | None = None
    kernels: tuple[str | None, ...]
    more_kernels: bool
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class SlackWrite(Struct, kw_only=True):
    bytes: int
    offset: int
    changed: int
    kernel: str | None = None
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class Leak(Struct, kw_only=True):
    count: int
    bytes: int
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class FenceOptions(Struct, kw_only=True):
    side: str
    alignment: int
    blocking: bool
    max_extra_bytes: int | None = None
    except_: tuple[str, ...] = field(name="except")
    fail_on_leaks: bool


class Unfenced(Struct, kw_only=True):
    reason: str
    count: int


class Fence(common.ToolRecord, kw_only=True):
    options: FenceOptions
    fenced: int
    unfenced: tuple[Unfenced, ...]
    checked_at_exit: bool
    faults: tuple[Fault, ...]
    slack_writes: tuple[SlackWrite, ...]
    leaks: tuple[Leak, ...]
