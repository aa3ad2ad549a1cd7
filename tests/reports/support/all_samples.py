"""A record of each format that the report reads."""

from report_samples import bench, diff, fleet, mixed_fuzz, mixed_run, mixed_sweep
from trace_samples import shake, trace, trace_diff


def one_of_each():
    of_suites = [mixed_run(), bench(gate="within"), diff(), fleet()]
    return [*of_suites, mixed_sweep(), mixed_fuzz(), trace(), shake(), trace_diff()]
