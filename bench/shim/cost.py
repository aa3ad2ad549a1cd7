#!/usr/bin/env python3
"""Times a launch and a ResNet-18 step under `cufault inject`, `cufault fence` and
compute-sanitizer. It exits with 1 if a target is missed, or if the fence raises an alarm."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from record_file import record_file

MAX_OVERHEAD_PERCENT = 3
MIN_SPEEDUP = 8  # Of the fence over compute-sanitizer.
WARM_UPS = 3
# Each rule is evaluated on every call of its kind, and none ever fires.
IDLE_RULES = [
    "launch:nth=1000000000000",
    "launch:kernel=no_such_kernel",
    "alloc:size=1024G..",
    "copy:size=1024G..",
    "sync:nth=1000000000000",
]
NEVER_FIRED = 3
UNCACHED = ["env", "PYTORCH_NO_CUDA_MEMORY_CACHING=1"]

Command = Sequence[str]


class Worker:
    """A process that takes one sample for each line that it is sent."""

    def __init__(self, variant: str, command: Command) -> None:
        self.variant = variant
        self.samples: list[float] = []
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def ask(self) -> None:
        print(file=self.process.stdin)

    def read(self) -> float:
        for line in self.process.stdout or ():
            if line.startswith("seconds "):
                return float(line.split()[1])
        sys.exit(f"the worker for '{self.variant}' ended early")

    def finish(self, status: int) -> None:
        self.process.communicate()
        if self.process.returncode != status:
            sys.exit(f"the worker for '{self.variant}' exited with {self.process.returncode}")


def compare(variants: Mapping[str, Command], copies: int, rounds: int) -> dict[str, list[float]]:
    """Each process's median, by variant. All stay alive and take turns in random order, so a drift
    of the machine falls on all alike; the copies show how much one process differs from another."""
    workers = [Worker(name, command) for _ in range(copies) for name, command in variants.items()]
    for _ in range(WARM_UPS):
        for worker in workers:
            worker.ask()
        for worker in workers:
            worker.read()
    order = random.Random(0)
    for _ in range(rounds):
        for worker in order.sample(workers, len(workers)):
            worker.ask()
            worker.samples.append(worker.read())
    medians: dict[str, list[float]] = {name: [] for name in variants}
    for worker in workers:
        worker.finish(NEVER_FIRED if worker.variant == "inject" else 0)
        medians[worker.variant].append(statistics.median(worker.samples))
    return medians


def ratio(medians: Mapping[str, list[float]], one: str, other: str) -> float:
    return statistics.median(medians[one]) / statistics.median(medians[other])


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

    inject = [arguments.cufault, "inject", *IDLE_RULES, "--"]
    loop = [arguments.launch_loop]
    step = [sys.executable, str(Path(__file__).with_name("resnet_step.py"))]
    launches = compare({"plain": loop, "inject": [*inject, *loop]}, copies=10, rounds=30)
    steps = compare({"plain": step, "inject": [*inject, *step]}, copies=4, rounds=60)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "fence.json"
        sanitizer = ["compute-sanitizer", "--error-exitcode=1"]
        checked = compare(
            {
                "uncached": [*UNCACHED, *step],
                "fence": [*UNCACHED, arguments.cufault, "fence", f"--json={path}", "--", *step],
                "sanitizer": [*UNCACHED, *sanitizer, *step],
                "sanitizer_cached": [*sanitizer, *step],
            },
            copies=1,
            rounds=12,
        )
        fence = json.loads(path.read_text())

    overheads = {
        "launch": 100 * (ratio(launches, "inject", "plain") - 1),
        "step": 100 * (ratio(steps, "inject", "plain") - 1),
    }
    lead = ratio(checked, "sanitizer", "fence")
    record = {
        "environment": fence["environment"],
        "rules": IDLE_RULES,
        "seconds": {"launch": launches, "step": steps, "checked_step": checked},
        "overhead_percent": overheads,
        "fence": {key: fence[key] for key in ("options", "fenced", "unfenced")},
        "lead_over_sanitizer": lead,
    }
    arguments.json.write(record)
    for name, percent in overheads.items():
        print(f"{name}: {percent:+.1f}% under inject (at most {MAX_OVERHEAD_PERCENT})")
    print(f"fence: {lead:.1f} times as fast as the sanitizer (at least {MIN_SPEEDUP})")
    return int(max(overheads.values()) > MAX_OVERHEAD_PERCENT or lead < MIN_SPEEDUP)


if __name__ == "__main__":
    sys.exit(main())
