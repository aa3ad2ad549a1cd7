"""The format cufault-bench."""

from msgspec import Struct

from cufault_report.documents.record import Number, Record, SuiteSummary


class Interval(Struct, frozen=True):
    low: Number
    median: Number
    high: Number


class Resources(Struct):
    registers: int
    local_bytes: int
    occupancy_percent: int


class Timing(Struct):
    benchmark: str
    variant: str
    microseconds: Number
    overhead_percent: Interval
    suite: str = ""
    mode: str = ""
    baseline: str | None = None
    microseconds_interval: Interval | None = None
    gigabytes_per_second: Number | None = None
    share_of_copy_rate: Number | None = None
    resources: Resources | None = None


class Benchmark(Struct):
    benchmark: str
    status: str
    reason: str | None = None


class Comparison(Struct):
    suite: str
    benchmark: str
    mode: str
    verdict: str


class Gate(Struct):
    verdict: str
    variant: str
    max_overhead_percent: Number
    min_microseconds: Number = 0
    judged: tuple[Comparison, ...] = ()


class BenchSummary(SuiteSummary, kw_only=True):
    measured: int


class Bench(Record, kw_only=True):
    results: tuple[Timing, ...]
    summary: BenchSummary | None = None
    benchmarks: tuple[Benchmark, ...] = ()
    gate: Gate | None = None
    copy_gigabytes_per_second: Number | None = None
