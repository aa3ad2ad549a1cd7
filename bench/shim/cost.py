#!/usr/bin/env python3
"""Times a launch and a ResNet-18 step under `cufault inject`. It exits with 1 if either is more
than 3% slower."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from record_file import record_file
from workers import Command, Worker, take_turns, warm_up

MAX_OVERHEAD_PERCENT = 3
# Each rule is evaluated on every call of its kind, and none ever fires.
IDLE_RULES = [
    "launch:nth=1000000000000",
    "launch:kernel=no_such_kernel",
    "alloc:size=1024G..",
    "copy:size=1024G..",
    "sync:nth=1000000000000",
]
NEVER_FIRED = 3


def compare(inject: Command, command: Command, copies: int, rounds: int) -> dict[str, list[float]]:
    """Each process's median, by variant. The copies show how much one differs from another."""
    variants = {"plain": command, "inject": [*inject, "--", *command]}
    workers = [Worker(name, words) for _ in range(copies) for name, words in variants.items()]
    warm_up(workers, in_turn=False)
    take_turns(workers, rounds)
    for worker in workers:
        worker.finish(NEVER_FIRED if worker.variant == "inject" else 0)
    return {name: [each.median() for each in workers if each.variant == name] for name in variants}


def overhead_percent(medians: dict[str, list[float]]) -> float:
    return 100 * (statistics.median(medians["inject"]) / statistics.median(medians["plain"]) - 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cufault", default="build/bin/cufault")
    parser.add_argument("--launch-loop", default="build/bench/launch_loop")
    parser.add_argument(
        "--json",
        type=record_file("cufault-shim-cost"),
        required=True,
        help="where to write the record",
    )
    arguments = parser.parse_args()

    inject = [arguments.cufault, "inject", *IDLE_RULES]
    step = [sys.executable, str(Path(__file__).parents[1] / "training_step.py"), "resnet18"]
    seconds = {
        "launch": compare(inject, [arguments.launch_loop], copies=10, rounds=30),
        "step": compare(inject, step, copies=4, rounds=60),
    }
    overheads = {name: overhead_percent(medians) for name, medians in seconds.items()}
    described = subprocess.run(
        [*inject, "--json=-", "--", arguments.launch_loop],
        input="\n",
        capture_output=True,
        text=True,
        check=False,
    )
    arguments.json.write(
        {
            "environment": json.loads(described.stdout)["environment"],
            "rules": IDLE_RULES,
            "seconds": seconds,
            "overhead_percent": overheads,
        }
    )
    for name, percent in overheads.items():
        print(f"{name}: {percent:+.1f}% under inject (at most {MAX_OVERHEAD_PERCENT})")
    return int(max(overheads.values()) > MAX_OVERHEAD_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
