#!/usr/bin/env python3
"""Times the catalogue three ways: `cufault run`, `cufault run -j1` and serial CTest.

Example, for an unpacked tarball:  bench/run_time.py /opt/cufault --json run-time.json
It exits with 1 if the default run takes more than a minute or more than half the time of serial
CTest, or if its verdicts differ from those of -j1.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from record_file import record_file

MAX_SECONDS = 60
MAX_SHARE_OF_CTEST = 0.5


def seconds_for(command: list[str]) -> float:
    """A run that does not pass has no time worth reporting, and may mean a GPU to leave alone."""
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - start
    if done.returncode != 0:
        print(done.stdout, done.stderr, f"{command[0]} failed", sep="\n", file=sys.stderr)
        sys.exit(4)
    return round(seconds, 2)


def verdicts_in(record: Path) -> dict[str, str]:
    return {each["case"]: each["verdict"] for each in json.loads(record.read_text())["results"]}


def measure(prefix: Path, rounds: int, record: Path) -> dict[str, list[float]]:
    serial_record = record.with_suffix(".serial")
    cufault = str(prefix / "bin/cufault")
    ways = {
        "default": [cufault, "run", "--json", str(record)],
        "one_job": [cufault, "run", "-j1", "--json", str(serial_record)],
        "serial_ctest": [
            *("ctest", "--test-dir", str(prefix / "share/cufault/ctest")),
            *("-j1", "--stop-on-failure", "--no-tests=error"),
        ],
    }
    times: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(rounds):  # The ways take turns, so that drift touches them alike.
        for way, command in ways.items():
            times[way].append(seconds_for(command))
        if verdicts_in(record) != verdicts_in(serial_record):
            sys.exit("The verdicts of the default run differ from those of -j1.")
    return times


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prefix", type=Path, help="an installation or an unpacked tarball")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 21), metavar="1..20")
    parser.add_argument("--json", type=record_file("cufault-run-time"), metavar="FILE")
    arguments = parser.parse_args()
    if not (arguments.prefix / "bin/cufault").is_file():
        parser.error(f"{arguments.prefix} has no bin/cufault")

    with tempfile.TemporaryDirectory() as folder:
        record_path = Path(folder) / "run.json"
        times = measure(arguments.prefix, arguments.rounds, record_path)
        record = json.loads(record_path.read_text())

    medians = {way: statistics.median(seconds) for way, seconds in times.items()}
    share = medians["default"] / medians["serial_ctest"]
    print(f"The default run takes {share:.0%} of serial CTest's time.")
    for way, seconds in times.items():
        print(f"  {way:<13}{medians[way]:6.1f} s   of {seconds}")
    if arguments.json:
        document = {
            "environment": record["environment"],
            "cases": record["summary"]["passed"],
            "jobs": record["options"]["jobs"],
            "seconds": times,
            "share_of_serial_ctest": round(share, 3),
        }
        arguments.json.write(document)
    return 0 if share <= MAX_SHARE_OF_CTEST and medians["default"] <= MAX_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
