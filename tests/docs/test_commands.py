"""Runs the commands of the docs. One that needs a GPU must report that there is none."""

import gzip
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from audits import BUILT
from catalogue import DRIVERS
from pages import PAGES, blocks_in
from programs import CUFAULT, SOURCE, SUITES, execute, without_gpu
from records import BASELINES, bench_record, run_record, save
from traces import CHAIN, trace

LOGS = SOURCE / "tests/diagnose/logs"
NEEDS_GPU = re.compile(r"\bcufault (run|fuzz|bench|inject|sweep|fence|shake|trace|doctor)\b")
# Commands by their first words, and what runs them instead.
NOT_RUN_HERE = {
    r"scripts/(run|test|lint|generate_docs\.py)": ".ci/run and its tests",
    r"cmake|ctest|mkdir -p /opt|tar |python3 -m venv|source |pip install": "tests/package",
    r"cufault completion|source <": "tests/completion",
    r"export |script=|(if )?sbatch|then |else |fi$|scontrol|examples/kubernetes": "tests/cluster",
    r"pytest ": "tests/pytest_plugin",
    r"echo .*classify": "tests/recovery",
    r"nvcc|bench/drills/|cuda-gdb|scripts/(fuzz|package)|CUDACXX=": "a GPU's tests, or a release",
    r"bench/repeatability": "a release, on a GPU",
}


@dataclass
class Command:
    page: str
    folder: str
    text: str
    output: str | None


def commands_in(page):
    for language, block in blocks_in(page):
        joined = block.replace("\\\n", "")
        if language == "sh":
            lines = [line for line in joined.splitlines() if line and not line.startswith("#")]
            yield from (Command(page.name, ".", line, None) for line in lines)
        elif language == "console":
            folder = "."
            for text, output in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", joined):
                if text.startswith("cd "):
                    folder = text.removeprefix("cd ")
                else:
                    yield Command(page.name, folder, text, output)


COMMANDS = [
    command
    for page in PAGES
    for command in commands_in(page)
    if not any(re.match(start, command.text) for start in NOT_RUN_HERE)
]


def write_program(name, body):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(f"#!/bin/sh\n{body}\n")
    Path(name).chmod(0o755)


def lay_out_logs_and_labels():
    log = (LOGS / "torch_label.log").read_bytes()
    for name, content in {
        "train.log": log,
        "rank0.log": log,
        "old.log.gz": gzip.compress(log),
    }.items():
        Path(name).write_bytes(content)
    write_program("cuda-13.5/bin/ptxas", "echo Ptx optimizing assembler, release 13.5, V13.5.37")
    shutil.copytree(SOURCE / "tests/fuzz/samples", "cufault-fuzz")
    write_program("bin/dmesg", f"cat '{LOGS}/kernel.log'")
    rows = "".join(f"{row}.png,{row % 10 + 1}\n" for row in range(1041))
    Path("train.csv").write_text(f"file,label\n{rows}")
    np.save("val.npy", np.arange(160) % 8 + 1)
    np.savez("data.npz", y_train=np.arange(10))


def lay_out_records():
    for name in ("run", "580", "595", "before/run", "after/run"):
        save(f"{name}.json", run_record())
    save("after/bench.json", bench_record())
    Path("nodes.txt").write_text(run_record()["environment"]["host"])
    shutil.copy(next(BASELINES.glob("bench-*.json")), "bench.json")
    execute(CUFAULT, "diff", "580.json", "595.json", "--json", "diff.json")
    execute(CUFAULT, "fleet", "after", "--json", "fleet.json")
    Path("wave1").symlink_to(".")
    Path("reports").symlink_to(SOURCE / "reports")


def lay_out_programs():
    for name in ("solver", "server", "checked", "unchecked", "runtime_user", "fence_user"):
        write_program(name, "exit 0")
    write_program("bin/python3", f"exec '{sys.executable}' \"$@\"")
    Path("bench").symlink_to(SOURCE / "bench")
    Path("histogram_faults").symlink_to(SUITES / "gpu_verdicts")
    Path("build").mkdir()
    for name in ("sm_90", "compute_80", "partial"):
        Path(name).symlink_to(BUILT / name)
        shutil.copy(BUILT / name, "build")
    Path("project/build").mkdir(parents=True)
    Path("project/build/CMakeCache.txt").touch()
    Path("driver-595").symlink_to(DRIVERS / "stub")


def run_as_written(command):
    lay_out_logs_and_labels()
    lay_out_records()
    lay_out_programs()
    for name in re.findall(r"\b(old|new)\.json", command.text):
        trace(name, CHAIN)
    here = Path.cwd()
    env = without_gpu(
        HOME=str(here),
        PATH=f"{here}/bin:{CUFAULT.parent}:/usr/bin:/bin",
        PYTHONPATH=str(SOURCE / "reports"),
    )
    text = command.text.replace("/opt/", f"{here}/")
    return execute("bash", "-o", "pipefail", "-c", text, env=env, cwd=command.folder, input="")


def label(command):
    return f"{command.page}: {command.text[:60]}"


@pytest.mark.parametrize(
    "command", [c for c in COMMANDS if not NEEDS_GPU.search(c.text)], ids=label
)
def test_a_command_that_needs_no_gpu_works(command):
    done = run_as_written(command)
    assert done.returncode in ((0, 1) if "cufault" in command.text else (0,)), done.stderr
    assert done.stderr == ""
    if command.output:
        shown = ".*".join(map(re.escape, command.output.split("...\n")))
        assert re.fullmatch(shown, done.stdout, re.DOTALL), done.stdout


@pytest.mark.parametrize("command", [c for c in COMMANDS if NEEDS_GPU.search(c.text)], ids=label)
def test_a_command_that_needs_a_gpu_fails_only_for_that_reason(command, fake_suite):
    lookups = {"look_up/16M": {"unchecked": [], "reporting": []}}
    fake_suite(lookups, "lookup_bench", "fake_benchmarks.py", gpu={"error": 100})
    done = run_as_written(command)
    assert done.returncode == 3, done.stdout + done.stderr
    assert re.search(
        r"(?i)no (usable )?(GPU|NVIDIA driver)|not a driver", done.stdout + done.stderr
    )


def test_the_commands_are_found():
    assert {each.page for each in COMMANDS} > {"README.md", "diff-and-fleet.md", "before-a-run.md"}
