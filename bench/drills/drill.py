#!/usr/bin/env python3
"""Runs examples/service under real and injected faults. It exits with 1 if a drill fails, 2 for
bad usage, and 3 if one was skipped. `endurance` leaves about 40 Xids in the kernel log."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from checks import Drill
from scenarios import DRILLS
from service import DrillError

sys.path.append(str(Path(__file__).resolve().parents[1]))
from record_file import record_file

BUILD = Path(__file__).resolve().parents[2] / "build"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:12} {drill.__doc__}" for name, drill in DRILLS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="DRILL", help="all of them by default")
    parser.add_argument("--cufault", default=str(BUILD / "bin/cufault"))
    parser.add_argument("--service", default=str(BUILD / "tests/bin/classify"))
    parser.add_argument("--keep", type=Path, help="a new folder for events, metrics and snapshots")
    parser.add_argument(
        "--json", type=record_file("cufault-drills"), help="where to write the record"
    )
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(DRILLS):
        parser.error(f"there is no drill '{name}'; the drills are {', '.join(DRILLS)}")
    for program in (arguments.cufault, arguments.service):
        if not shutil.which(program):
            parser.error(f"'{program}' is not a program; scripts/test builds it")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"'{arguments.keep}' exists already")
    return arguments


def describe_machine(cufault: str) -> dict[str, Any]:
    done = subprocess.run([cufault, "doctor", "--json", "-"], capture_output=True, check=False)
    report = json.loads(done.stdout)
    (mps,) = (each["kind"] for each in report["checks"] if each["topic"] == "mps")
    return {name: report[name] for name in ("host", "cufault", "driver", "gpus")} | {"mps": mps}


def reason_to_skip(name: str, machine: dict[str, Any]) -> str | None:
    if name != "no_gpu" and not machine["gpus"]:
        return "there is no GPU"
    if name in {"core_dump", "endurance"} and machine["mps"] in {"on", "daemon_not_seen"}:
        return "under MPS its faults would reach other clients"
    return None


def run(name: str, drill: Drill) -> tuple[dict[str, object], bool]:
    """The drill's part of the record, and whether the service ran to its end."""
    start = time.monotonic()
    reason = None
    try:
        DRILLS[name](drill)
    except DrillError as error:
        reason = str(error)
    result: dict[str, object] = {
        "name": name,
        "verdict": "pass" if not reason and all(drill.checks.values()) else "fail",
        "reason": reason,
        "seconds": time.monotonic() - start,
        "checks": drill.checks,
        "figures": drill.figures,
    }
    return result, not reason


def show(result: dict[str, Any]) -> None:
    print(f"{result['verdict']}  {result['name']}  {result['reason'] or ''}".rstrip())
    for claim, holds in result.get("checks", {}).items():
        print(f"    {'yes' if holds else 'NO '}  {claim}")
    for name, figure in result.get("figures", {}).items():
        print(f"    {name}: " + ", ".join(f"{key} {value:.5g}" for key, value in figure.items()))
    sys.stdout.flush()


def main() -> int:
    arguments = parse_arguments()
    machine = describe_machine(arguments.cufault)
    results: list[dict[str, object]] = []
    stopped = None
    with tempfile.TemporaryDirectory() as scratch:
        for name in dict.fromkeys(arguments.names or DRILLS):
            if reason := stopped or reason_to_skip(name, machine):
                results.append({"name": name, "verdict": "skip", "reason": reason})
            else:
                folder = (arguments.keep or Path(scratch)) / name
                result, finished = run(name, Drill(arguments.cufault, arguments.service, folder))
                results.append(result)
                stopped = None if finished else f"the GPU may be unhealthy after {name}"
            show(results[-1])
    verdicts = {result["verdict"] for result in results}
    if arguments.json:
        # no_gpu passes on any machine, so a run that skipped the others is no baseline.
        tested = "fail" in verdicts or "skip" not in verdicts
        arguments.json.write({"machine": machine, "drills": results}, tested=tested)
    return 1 if "fail" in verdicts else 3 if "skip" in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
