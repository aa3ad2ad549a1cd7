"""The format cufault-run."""

from msgspec import Struct, field

from cufault_report.documents.record import Number, Record, Source, SuiteSummary


class Assertion(Struct):
    condition: str | None = None
    kernel: str | None = None
    file: str | None = None
    line: int | None = None
    block: tuple[int, int, int] | None = None
    thread: tuple[int, int, int] | None = None


class SoftCheck(Struct):
    claim: str | None = None
    position: int | None = None
    value: str | None = None
    count: int | None = None


class Failure(Struct, kw_only=True):
    """The ways in which a mistake can show at a point."""

    point: str
    error: str | None = None
    status: int | None = None
    exception: str | None = None
    check: SoftCheck | None = None


class Step(Failure, kw_only=True):
    name: str
    state: str
    declared: bool = True


class Outcome(Failure, kw_only=True):
    step: str | None = None
    sticky: bool | None = None
    assertion: Assertion | None = None
    finding: str | None = None


class Expectation(Outcome, kw_only=True):
    earliest: str | None = None
    masked: bool = False
    basis: str | None = None
    observed_on: tuple[str, ...] = ()


class ToolReport(Struct):
    text: str
    kernel: str | None = None
    file: str | None = None
    line: int | None = None


class Process(Struct):
    ending: str
    detail: str | None = None
    steps: tuple[Step, ...] = ()
    report: ToolReport | None = None
    output: str = ""
    driver_log: tuple[str, ...] = ()
    command: str | None = None


class Attempt(Struct):
    verdict: str
    fault: Process
    control: Process | None = None


class Result(Struct):
    suite: str
    case: str
    detector: str
    verdict: str
    reason: str | None = None
    detected: bool | None = None
    seconds: Number | None = None
    expected: Expectation | None = None
    observed: Outcome | None = None
    risk: str | None = None
    mistake: str | None = None
    remedy: str | None = None
    source: Source | None = None
    rerun: str | None = None
    attempts: tuple[Attempt, ...] = ()


class MatrixCell(Struct):
    family: str | None
    detector: str
    ran: int
    skipped: int
    caught: int
    caught_at: dict[str, int]


class RunSummary(SuiteSummary, kw_only=True):
    passed: int
    unconfirmed: int


class RunOptions(Struct):
    strict: bool = False


class Run(Record, kw_only=True):
    results: tuple[Result, ...]
    summary: RunSummary | None = None
    options: RunOptions = field(default_factory=RunOptions)
    matrix: tuple[MatrixCell, ...] = ()
