#!/usr/bin/env python3
"""Times `cufault fleet` on many copies of one record, each with its own node and GPU.

Example:  bench/fleet_time.py build/bin/cufault reports/baselines/run-h100-driver580-cuda13.0.json
It exits with 1 if 1,000 records take more than 10 s or 500 MB, or if ten times as many take more
than ten times either, with a tenth to spare for noise. The copies need 7 GB under TMPDIR.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import seconds_and_megabytes

FEW, MANY = 1_000, 10_000
MAX_SECONDS, MAX_MEGABYTES = 10, 500
MAX_GROWTH = 1.1 * MANY / FEW
GPUS_A_NODE = 8
ODD_EVERY = 100
ROUNDS = 3


def write_copies(record: Path, folder: Path, numbers: range) -> None:
    folder.mkdir()
    text = record.read_text()
    environment = json.loads(text)["environment"]
    for number in numbers:
        node, gpu = divmod(number, GPUS_A_NODE)
        copy = text.replace(f'"host": "{environment["host"]}"', f'"host": "n{node}"', 1)
        copy = copy.replace(environment["uuid"], f"GPU-{number}", 1)
        # Real records differ in such texts, and so cannot be kept as one.
        copy = copy.replace('"reason": null', f'"reason": "{number} MiB free"', 2)
        if number % ODD_EVERY == 0:
            copy = copy.replace("cudaErrorMisalignedAddress", f"error_{number}")
        (folder / f"run-n{node}-gpu{gpu}.json").write_text(copy)


def measure(cufault: Path, folders: list[Path]) -> tuple[float, float]:
    """Seconds and megabytes of one run, which must have found just the odd GPUs."""
    answer = folders[0].parent / "fleet.json"
    records = FEW * len(folders)
    figures = seconds_and_megabytes([cufault, "fleet", *folders, "--json", answer], exit_code=1)
    summary = json.loads(answer.read_text())["summary"]
    if (summary["gpus"], summary["bad_gpus"]) != (records, records // ODD_EVERY):
        sys.exit(f"fleet gave a wrong answer: {summary}")
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cufault", type=Path)
    parser.add_argument("record", type=Path, help="a run of the whole catalogue")
    arguments = parser.parse_args()
    runs: dict[int, list[tuple[float, float]]] = {FEW: [], MANY: []}
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(start)) for start in range(0, MANY, FEW)]
        for folder in folders:
            write_copies(arguments.record, folder, range(int(folder.name), int(folder.name) + FEW))
        os.sync()
        # Both sizes read the same files in turn, so neither finds more of them in the page cache.
        for _ in range(ROUNDS):
            runs[FEW] += [measure(arguments.cufault, [folder]) for folder in folders]
            runs[MANY].append(measure(arguments.cufault, folders))
    figures = {
        count: [statistics.median(column) for column in zip(*each, strict=True)]
        for count, each in runs.items()
    }
    for count, (seconds, megabytes) in figures.items():
        print(f"{count:>6} records  {seconds:6.1f} s  {megabytes:5.0f} MB")
    seconds, megabytes = figures[FEW]
    growth = max(many / few for few, many in zip(figures[FEW], figures[MANY], strict=True))
    return int(seconds > MAX_SECONDS or megabytes > MAX_MEGABYTES or growth > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
