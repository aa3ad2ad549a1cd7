"""What the records of a run, of benchmarks and of a sweep have in common."""

from typing import Annotated

from msgspec import Meta, Struct, field

# The bounds keep out NaN, and whatever would overflow the axis of a plot.
Number = Annotated[float, Meta(ge=-1e18, le=1e18)]


class Suite(Struct):
    name: str
    runtime: str | None = None
    compiler: str | None = None
    build: str | None = None


class Environment(Struct):
    host: str | None = None
    gpu: str | None = None
    uuid: str | None = None
    device: str | None = None
    pci: str | None = None
    compute_capability: str | None = None
    driver: str | None = None
    driver_api: str | None = None
    driver_dir: str | None = None
    kernel_module: str | None = None
    open_kernel_module: bool | None = None
    libcuda: str | None = None
    libcuda_path: str | None = None
    runtime: str | None = None
    compiler: str | None = None
    compute_sanitizer: str | None = None
    cufault: str | None = None
    gpu_problem: str | None = None
    mig: bool | None = None
    ecc: bool | None = None
    mps: bool | None = None
    exclusive_process: bool | None = None
    cuda_settings: dict[str, str] = field(default_factory=dict)
    neutralised_settings: dict[str, str] = field(default_factory=dict)
    suites: tuple[Suite, ...] = ()


class Selection(Struct):
    globs: tuple[str, ...] = ()
    shard: str | None = None
    max_risk: str | None = None
    detectors: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()


class Xid(Struct):
    xid: int
    count: int
    expected: bool


class Xids(Struct):
    source: str
    seen: tuple[Xid, ...] = ()


class Source(Struct):
    file: str
    line: int


class Summary(Struct, kw_only=True):
    exit_code: int
    reason: str | None = None
    planned: int | None = None


class SuiteSummary(Summary, kw_only=True):
    failed: int
    skipped: int


class Record(Struct, kw_only=True):
    complete: bool
    environment: Environment
    selection: Selection = field(default_factory=Selection)
    started: str | None = None
    seconds: Number | None = None
    xids: Xids | None = None
