"""Generated from docs/schemas/cufault-fence.schema.json by scripts/generate_types.py."""

from msgspec import Struct, field

from cufault_report.documents import common


class LoggedPlace(Struct, kw_only=True):
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class MemoryAccess(Struct, kw_only=True):
    kind: str
    space: str
    bytes: int | None = None
    address: str | None = None


class FaultAllocation(Struct, kw_only=True):
    bytes: int | None = None
    offset: int | None = None
    freed: LoggedPlace | None = None
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class Fault(Struct, kw_only=True):
    error: str
    code: int
    function: str | None = None
    kernels: tuple[str | None, ...]
    more_kernels: bool
    device: LoggedPlace | None = None
    block: tuple[int, ...] | None = None
    thread: tuple[int, ...] | None = None
    access: MemoryAccess | None = None
    launch: LoggedPlace | None = None
    allocations: tuple[FaultAllocation, ...] = ()
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class EvidentPool(Struct, kw_only=True):
    framework: str | None = None
    bytes: int | None = None
    source: common.Source | None = None
    stack: tuple[common.Frame, ...]


class SlackWrite(Struct, kw_only=True):
    bytes: int
    offset: int
    changed: int
    kernel: str | None = None
    launch: LoggedPlace | None = None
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
    keep_pools: bool | None = None
    guards: bool = True
    reuse: bool = True
    core_dump: bool = True
    min_coverage_percent: int = 50


class Unfenced(Struct, kw_only=True):
    reason: str
    count: int
    bytes: int | None = None
    redzones: bool | None = None


class GuardedShare(Struct, kw_only=True):
    bytes: int
    guard_page_bytes: int
    redzone_bytes: int
    percent: int


class Fence(common.ToolRecord, kw_only=True):
    options: FenceOptions
    fenced: int
    unfenced: tuple[Unfenced, ...]
    coverage: GuardedShare | None = None
    pools: tuple[EvidentPool, ...] = ()
    checked_at_exit: bool
    faults: tuple[Fault, ...]
    slack_writes: tuple[SlackWrite, ...]
    leaks: tuple[Leak, ...]
