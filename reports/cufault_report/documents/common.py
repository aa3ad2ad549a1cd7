"""Generated from docs/schemas/common.schema.json by scripts/generate_types.py."""

from msgspec import Struct, field

from cufault_report.documents.number import Number


class Software(Struct, kw_only=True):
    name: str
    version: str
    source: str | None = None


class Suite(Struct, kw_only=True):
    name: str
    path: str | None = None
    runtime: str | None = None
    compiler: str | None = None
    build: str | None = None


class Environment(Struct, kw_only=True):
    host: str | None = None
    gpu: str | None = None
    uuid: str | None = None
    device: str | None = None
    devices: int | None = None
    pci: str | None = None
    compute_capability: str | None = None
    driver: str | None = None
    kernel_module: str | None = None
    open_kernel_module: bool | None = None
    libcuda: str | None = None
    libcuda_path: str | None = None
    driver_dir: str | None = None
    ptxas_path: str | None = None
    library_dirs: str | None = None
    driver_api: str | None = None
    runtime: str | None = None
    compiler: str | None = None
    cufault: str | None = None
    compute_sanitizer: str | None = None
    gpu_problem: str | None = None
    mig: bool | None = None
    ecc: bool | None = None
    mps: bool | None = None
    exclusive_process: bool | None = None
    cuda_settings: dict[str, str] = field(default_factory=dict)
    neutralised_settings: dict[str, str] = field(default_factory=dict)
    software: tuple[Software, ...] = ()
    suites: tuple[Suite, ...] = ()


class Xid(Struct, kw_only=True):
    xid: int
    count: int
    expected: bool


class Xids(Struct, kw_only=True):
    source: str
    seen: tuple[Xid, ...] = ()


class Record(Struct, kw_only=True):
    complete: bool
    started: str | None = None
    seconds: Number | None = None
    environment: Environment
    xids: Xids | None = None


class Summary(Struct, kw_only=True):
    exit_code: int
    reason: str | None = None
    planned: int | None = None


class KnownBug(Struct, kw_only=True):
    software: str
    report: str | None = None
    last_right: str | None = None
    first_wrong: str | None = None
    last_wrong: str | None = None
    first_right: str | None = None
    measured: str | None = None


class Source(Struct, kw_only=True):
    file: str
    line: int


class Frame(Struct, kw_only=True):
    function: str | None = None
    file: str | None = None
    line: int | None = None
    module: str | None = None
    offset: int | None = None


class HungThread(Struct, kw_only=True):
    last_call: str | None = None
    source: Source | None = None
    stack: tuple[Frame, ...]


class Program(Struct, kw_only=True):
    ending: str
    status: int | None = None
    signal: int | None = None
    seconds: Number | None = None
    output: str = ""
    errors: str = ""
    hung_threads: tuple[HungThread, ...] = ()


class OtherTool(Struct, kw_only=True):
    tool: str
    text: str
    record: dict[str, object] = field(default_factory=dict)


class FindingDetail(Struct, kw_only=True):
    label: str
    text: str


class LabelledStack(Struct, kw_only=True):
    label: str
    source: Source | None = None
    stack: tuple[Frame, ...]


class ToolFinding(Struct, kw_only=True):
    tool: str
    kind: str
    message: str
    failed: bool
    kernel: str | None = None
    details: tuple[FindingDetail, ...]
    stack_label: str
    other_stacks: tuple[LabelledStack, ...] = ()
    source: Source | None = None
    stack: tuple[Frame, ...]


class ToolRecord(Record, kw_only=True):
    summary: Summary
    command: tuple[str, ...]
    program: Program
    other_tools: tuple[OtherTool, ...] = ()
    findings: tuple[ToolFinding, ...] = ()


class CallSite(Struct, kw_only=True):
    id: str
    call: str
    function: str
    kernel: str | None = None
    bytes: int | None = None
    source: Source | None = None
    stack: tuple[Frame, ...] = ()
