#!/usr/bin/env python3
"""Measures `pytest --cufault` on 200 PyTorch and Triton tests: whether three faulty ones give just
their three failures, and what it costs when none is faulty. It exits with 1 if a target is missed.

It uses the installed wheel if there is one. Otherwise it uses this checkout's plugin, with the
cufault on PATH or in build/bin."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
sys.path += [str(HERE.parent), str(SOURCE / "python")]
from record_file import record_file  # noqa: E402

from cufault.installation import BUNDLED_PROGRAM, ProgramNotFoundError, program_path  # noqa: E402

SUITE = HERE / "suite"
TESTS = 200
MAX_TIME_RATIO = 1.1
MAX_PAIRS = 6
PYTEST = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
FLAGS = {"plain": [], "cufault": ["-p", "cufault.pytest_plugin", "--cufault"]}

Result = dict[str, Any]


@dataclass
class Run:
    seconds: float
    exit_code: int
    tests: int
    problems: list[tuple[str, str]]  # The name and the message of each that did not pass.


def set_environment(scratch: Path) -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if not BUNDLED_PROGRAM.is_file():
        os.environ["PATH"] += f":{SOURCE / 'build/bin'}"
        paths = filter(None, [str(SOURCE / "python"), os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = ":".join(paths)
    # Compiling PyTorch's modules in every run would hide the plugin's cost.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if (torch := find_spec("torch")) and not Path(str(torch.cached)).exists():
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(scratch))


def describe_machine(cufault: Path) -> Any:
    """Also fills the caches for the three tests that are about to be made faulty."""
    command = [str(cufault), "fence", "--no-guards", "--json=-", "--", *PYTEST, "-k", "faulty"]
    done = subprocess.run(command, cwd=SUITE, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}\nThe suite does not run under cufault.")
    return json.loads(done.stdout)["environment"]


def run_suite(variant: str, *, faulty: bool = False) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        junit = Path(folder) / "junit.xml"
        start = time.monotonic()
        done = subprocess.run(
            [*PYTEST, f"--junitxml={junit}", *FLAGS[variant]],
            cwd=SUITE,
            env=os.environ | {"SUITE_FAULTY": str(int(faulty))},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        seconds = time.monotonic() - start
        cases = list(ElementTree.parse(junit).iter("testcase")) if junit.exists() else []
    problems = [
        (case.attrib.get("name", ""), each.attrib.get("message", "").partition("\n")[0])
        for case in cases
        for each in case
        if each.tag in ("failure", "error", "skipped")
    ]
    if done.returncode != 0:
        print(done.stdout[-6000:])
    print(f"{variant}: {len(cases)} tests, {len(problems)} not passed, {seconds:.2f} s", flush=True)
    return Run(seconds, done.returncode, len(cases), problems)


def kernel_line(mark: str) -> str:
    lines = enumerate((SUITE / "triton_kernels.py").read_text().splitlines(), 1)
    (number,) = (number for number, text in lines if text.endswith(f"# {mark}"))
    return rf"\S*triton_kernels\.py:{number}\b"


def measure_failures() -> Result:
    expected = {
        "test_faulty_index": r"cudaErrorAssert in .*\.cuh?:\d+",
        "test_faulty_store_that_is_never_waited_for": "cudaErrorIllegalAddress in store_at at "
        + kernel_line("illegal address"),
        "test_faulty_alignment": "cudaErrorMisalignedAddress in load_word at "
        + kernel_line("misaligned address"),
    }
    run = run_suite("cufault", faulty=True)
    met = (
        (run.exit_code, run.tests) == (1, TESTS)
        and [name for name, _ in run.problems] == list(expected)
        and all(re.match(expected[name], message) for name, message in run.problems)
    )
    return {"met": met, "tests": run.tests, "failures": dict(run.problems), "seconds": run.seconds}


def measure_time(deadline: float) -> Result:
    """Times one pair of runs, and more for as long as another is likely to end by the deadline."""
    seconds: dict[str, list[float]] = {variant: [] for variant in FLAGS}
    for pair in range(MAX_PAIRS):
        for variant in sorted(FLAGS, reverse=pair % 2 == 1):  # Each goes first in turn.
            run = run_suite(variant)
            if (run.exit_code, run.tests, run.problems) != (0, TESTS, []):
                return {"met": False, "variant": variant, "failures": dict(run.problems)}
            seconds[variant].append(run.seconds)
        if time.monotonic() + sum(map(max, seconds.values())) > deadline:
            break
    ratio = statistics.median(seconds["cufault"]) / statistics.median(seconds["plain"])
    return {"met": ratio <= MAX_TIME_RATIO, "ratio": ratio, "seconds": seconds}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("failures", "time"), help="measure just this part")
    parser.add_argument(
        "--seconds", type=float, default=190, help="how long to go on in all (default: 190)"
    )
    parser.add_argument(
        "--json",
        type=record_file("cufault-pytest-bench"),
        required=True,
        help="where to write the record",
    )
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds

    parts = {}
    with tempfile.TemporaryDirectory() as scratch:
        set_environment(Path(scratch))
        try:
            cufault = program_path()
        except ProgramNotFoundError as error:
            parser.error(str(error))
        print("Measuring", cufault, flush=True)
        environment = describe_machine(cufault)
        # Either run fills Python's and Triton's caches for the timed ones.
        if arguments.only == "time":
            run_suite("plain")
        else:
            parts["failures"] = measure_failures()
        if arguments.only != "failures":
            parts["time"] = measure_time(deadline)
    for name, result in parts.items():
        print("met   " if result["met"] else "MISSED", name, result, flush=True)
    setup = {
        "environment": environment,
        "versions": {name: version(name) for name in ("pytest", "torch", "triton")},
        "from_wheel": cufault == BUNDLED_PROGRAM,
    }
    arguments.json.write(setup | parts)
    return int(not all(result["met"] for result in parts.values()))


if __name__ == "__main__":
    sys.exit(main())
