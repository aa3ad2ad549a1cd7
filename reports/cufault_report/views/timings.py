"""A benchmark record's timings, split into comparisons and benchmarks that have only a baseline."""

from collections.abc import Iterable
from dataclasses import dataclass

from cufault_report.documents.bench import Bench, Gate, Interval, Timing
from cufault_report.views.grouping import group_by

_CONTROL = "control"
_NO_OVERHEAD = Interval(low=0, median=0, high=0)


@dataclass(frozen=True)
class Overheads:
    """One variant against its baseline, in every benchmark that has it."""

    variant: str
    baseline: str
    timings: list[Timing]
    gate: Gate | None
    modes: list[str]  # Those of every variant, so that a mode looks the same in each plot.

    @property
    def by_benchmark(self) -> list[list[Timing]]:
        return _by_benchmark(self.timings)

    @property
    def medians(self) -> list[float]:
        return [timing.overhead_percent.median for timing in self.timings]


@dataclass(frozen=True)
class Timings:
    overheads: list[Overheads]
    compared: list[Timing]
    baseline_only: list[Timing]  # Of benchmarks that have only a baseline and its control.


def timings_of(bench: Bench) -> Timings:
    compared: list[Timing] = []
    baseline_only: list[Timing] = []
    for timings in _by_benchmark(bench.results):
        if all(is_baseline(each) or each.variant == _CONTROL for each in timings):
            baseline_only += filter(is_baseline, timings)
        else:
            compared += timings
    return Timings(_overheads(compared, bench.gate), compared, baseline_only)


def is_baseline(timing: Timing) -> bool:
    if timing.baseline is None:
        return timing.overhead_percent == _NO_OVERHEAD
    return timing.variant == timing.baseline


def _by_benchmark(timings: Iterable[Timing]) -> list[list[Timing]]:
    return list(group_by(timings, lambda timing: (timing.suite, timing.benchmark)).values())


def _overheads(timings: list[Timing], gate: Gate | None) -> list[Overheads]:
    """The gated variant first, and the control last."""
    variants = group_by(
        (timing for timing in timings if not is_baseline(timing)),
        lambda timing: (timing.variant, timing.baseline or "the baseline"),
    )
    modes = list(dict.fromkeys(timing.mode for timing in timings))
    gates = {gate.variant: gate} if gate else {}
    overheads = [
        Overheads(variant, baseline, members, gates.get(variant), modes)
        for (variant, baseline), members in variants.items()
    ]
    return sorted(overheads, key=lambda each: (each.gate is None, each.variant == _CONTROL))
