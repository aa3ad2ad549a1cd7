#!/usr/bin/env python3
"""Times `cufault explain` on logs of 1 GB, of the shapes that cost it most.

Example:  bench/explain_time.py build/bin/cufault
It exits with 1 if any takes more than 10 s or 100 MB. Each log in turn is written under TMPDIR.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import seconds_and_megabytes

BYTES = 10**9
MAX_SECONDS, MAX_MEGABYTES = 10, 100
ROUNDS = 3
LAST_LINE = b"\nNVRM: Xid (PCI:0000:3b:00): 92, High single-bit ECC error rate\n"


def training(n: int) -> str:
    return f"[rank{n % 8}] step {n} loss {n / 977:.4f} lr 3e-4 on cuda:{n % 8} status ok errors=0\n"


def failed_assert(n: int) -> str:
    return (
        f"/pytorch/aten/src/ATen/native/cuda/Indexing.cu:1515: indexSelect: block: [{n},0,0], "
        f"thread: [{n % 128},0,0] Assertion `srcIndex < srcSelectDimSize` failed.\n"
    )


SHAPES: dict[str, Callable[[int], str]] = {
    "a healthy training log": training,
    "the same as one line": lambda n: training(n).replace("\n", " "),
    "the same coloured, in JSON": lambda n: json.dumps({"log": f"\x1b[32m{training(n)}"}) + "\n",
    "progress bars, in JSON": lambda n: json.dumps({"log": f"\r{n % 100}%|{'█' * 80}|"}) + "\n",
    "empty lines": lambda _: "\n",
    "empty lines, in JSON": lambda _: json.dumps("\n" * 100),
    "an assert on each line": failed_assert,
    "an error on each line": lambda n: f"[rank{n % 8}] RuntimeError: CUDA error: out of memory\n",
    "an Xid on each line": lambda n: (
        f"[{n}.5] NVRM: Xid (PCI:0000:3b:00): 31, pid={n}, MMU Fault\n"
    ),
}


def write_log(path: Path, line: Callable[[int], str]) -> None:
    block = "".join(line(n) for n in range(10_000)).encode()
    with path.open("wb") as log:
        for _ in range(BYTES // len(block) + 1):
            log.write(block)
        log.write(LAST_LINE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cufault", type=Path)
    cufault = parser.parse_args().cufault
    within_limits = True
    with tempfile.TemporaryDirectory() as folder:
        log, found = Path(folder, "log"), Path(folder, "found.json")
        for shape, line in SHAPES.items():
            write_log(log, line)
            command = [cufault, "explain", log, "--json", found]
            rounds = [seconds_and_megabytes(command, exit_code=1) for _ in range(ROUNDS)]
            if json.loads(found.read_text())["findings"][-1]["xid"] is None:
                sys.exit(f"{shape}: the last line was not found")
            seconds = statistics.median(seconds for seconds, _ in rounds)
            megabytes = max(megabytes for _, megabytes in rounds)
            print(f"{shape:<28} {seconds:5.1f} s {megabytes:5.0f} MB", flush=True)
            within_limits &= seconds <= MAX_SECONDS and megabytes <= MAX_MEGABYTES
    return 0 if within_limits else 1


if __name__ == "__main__":
    sys.exit(main())
