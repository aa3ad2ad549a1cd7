#!/usr/bin/env python3
"""Checks on one GPU that `cufault diff` raises no false alarm, and still sees a real slowdown.

Example:  bench/repeatability.py build/bin/cufault build/bench/slow/platform --out records
It runs the platform benchmarks several times and diffs every pair. Then it times `launch/queued`
with each launch delayed by 30% of its usual time, and diffs each such run against every normal run.
It exits with 1 unless every pair is the same and nine in ten of the delayed diffs say slower.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

DELAYED_BENCHMARK = "launch/queued"
SLOWDOWN = 0.3
MIN_SHARE_DETECTED = 0.9


def run_bench(cufault: Path, arguments: list[str], record: Path, delay_ns: int = 0) -> Path:
    done = subprocess.run(
        [cufault, "bench", *arguments, "--json", record],
        env=os.environ | {"LAUNCH_DELAY_NANOSECONDS": str(delay_ns)},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        print(done.stdout, done.stderr, "cufault bench failed", sep="\n", file=sys.stderr)
        sys.exit(4)
    seconds = json.loads(record.read_text())["seconds"]
    print(f"{record}: {seconds:.1f} s, {DELAYED_BENCHMARK} {launch_time(record)}", flush=True)
    return record


def launch_time(record: Path) -> dict[str, float]:
    results = json.loads(record.read_text())["results"]
    result = next(each for each in results if each["benchmark"] == DELAYED_BENCHMARK)
    return dict(result["microseconds_interval"])


def typical_microseconds(records: list[Path]) -> float:
    return statistics.median(launch_time(record)["median"] for record in records)


def diff(cufault: Path, old: Path, new: Path) -> Any:
    done = subprocess.run(
        [cufault, "diff", old, new, "--json", "-"], capture_output=True, text=True, check=False
    )
    return json.loads(done.stdout)


def has_no_false_alarm(cufault: Path, records: list[Path]) -> bool:
    """Diffs each pair in both directions, since only a slowdown can be inconclusive."""
    verdicts: Counter[str] = Counter()
    for old, new in itertools.permutations(records, 2):
        found = diff(cufault, old, new)
        verdicts[found["verdict"]] += 1
        for change in found["changes"]:
            print(old.stem, new.stem, *(change[key] for key in ("kind", "title", "old", "new")))
    print(f"{verdicts.total()} diffs between normal runs: {dict(verdicts)}", flush=True)
    return set(verdicts) == {"same"}


def detects_slowdown(cufault: Path, normal: list[Path], delayed: list[Path]) -> bool:
    kinds: Counter[str] = Counter()
    for old, new in itertools.product(normal, delayed):
        changes = diff(cufault, old, new)["changes"]
        found = [each["kind"] for each in changes if each["case"] == DELAYED_BENCHMARK]
        kinds.update(found or ["same"])
    measured = typical_microseconds(delayed) / typical_microseconds(normal) - 1
    print(f"{kinds.total()} diffs with a measured slowdown of {measured:.1%}: {dict(kinds)}")
    return kinds["slower"] >= MIN_SHARE_DETECTED * kinds.total()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cufault", type=Path)
    parser.add_argument("slow_suite", type=Path, help="what the target slow_platform builds")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the records")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--delayed-runs", type=int, default=3)
    options = parser.parse_args()
    if options.runs <= 1 or options.delayed_runs <= 0:
        parser.error("--runs must be at least 2, and --delayed-runs at least 1")
    if not options.slow_suite.is_file():
        parser.error(f"there is no file '{options.slow_suite}'")
    if options.out.exists():
        parser.error(f"'{options.out}' already exists")
    options.out.mkdir(parents=True)

    cufault = options.cufault.resolve()
    normal = [
        run_bench(cufault, ["--suite", "platform"], options.out / f"normal-{number}.json")
        for number in range(options.runs)
    ]
    is_repeatable = has_no_false_alarm(cufault, normal)

    usual = typical_microseconds(normal)
    delay_ns = round(1000 * SLOWDOWN * usual)
    arguments = [DELAYED_BENCHMARK, "--suite", str(options.slow_suite.resolve())]
    # The busy-wait's own reads of the clock add to the delay, so measure by how much.
    trial = run_bench(cufault, arguments, options.out / "calibration.json", delay_ns)
    delay_ns -= round(1000 * (typical_microseconds([trial]) - (1 + SLOWDOWN) * usual))
    delayed = [
        run_bench(cufault, arguments, options.out / f"delayed-{number}.json", delay_ns)
        for number in range(options.delayed_runs)
    ]
    return 0 if detects_slowdown(cufault, normal, delayed) and is_repeatable else 1


if __name__ == "__main__":
    sys.exit(main())
