"""Generated from docs/schemas/cufault-shake.schema.json by scripts/generate_types.py."""

from msgspec import Struct

from cufault_report.documents import common
from cufault_report.documents.number import Number


class ShakenRun(Struct, kw_only=True):
    perturbation: str
    description: str
    seed: str
    outcome: str
    seconds: Number


class ShakeSummary(common.Summary, kw_only=True):
    results: int


class ShakeOptions(Struct, kw_only=True):
    max_runs: int
    seed: str | None = None
    nan: str | None = None
    ignore: tuple[str, ...]
    isolation: bool


class ShakeCoverage(Struct, kw_only=True):
    operations: int
    results: int
    unordered_pairs: int
    reversed_pairs: int


class Shake(common.ToolRecord, kw_only=True):
    summary: ShakeSummary
    options: ShakeOptions
    coverage: ShakeCoverage
    runs: tuple[ShakenRun, ...]
