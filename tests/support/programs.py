"""Where the programs under test are, and how to run them."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUFAULT_BUILD", SOURCE / "build")).resolve()
CUFAULT = BUILD / "bin" / "cufault"
CATALOGUE = BUILD / "libexec" / "cufault" / "catalogue"
SUITES = BUILD / "tests" / "bin"
# What tests/package builds, and tests/gpu takes to a GPU.
PACKAGE = BUILD / "tests" / "package"
SANITIZED = os.environ.get("CUFAULT_SANITIZED") == "1"


def install_with(catalogue):
    """A cufault in the current folder, with another suite as its catalogue.

    `fuzz` asks the catalogue about the GPU, and the sanitized build has no catalogue.
    """
    helpers = Path("libexec/cufault")
    if not helpers.exists():
        helpers.mkdir(parents=True)
        (helpers / "catalogue").symlink_to(catalogue)
        (helpers / "ptx-runner").symlink_to(BUILD / helpers / "ptx-runner")
        Path("bin").mkdir()
        shutil.copy(CUFAULT, "bin")
    return Path("bin/cufault").absolute()


def environment(**variables):
    """This process's environment, without what would change how cufault behaves."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CUFAULT_", "NO_COLOR", "GTEST_"))
    }
    # The crashes are deliberate, and a driver cannot start inside ASan's shadow gap.
    return kept | {"ASAN_OPTIONS": "handle_segv=0:protect_shadow_gap=0"} | variables


def without_gpu(**variables):
    """An environment that behaves the same whether or not this machine has a GPU."""
    return environment(**({"CUDA_VISIBLE_DEVICES": ""} | variables))


def execute(*command, env=None, **options):
    return subprocess.run(
        [str(word) for word in command],
        env=without_gpu() if env is None else env,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
        check=False,
        **options,
    )


@dataclass
class Run:
    exit_code: int
    console: str
    record: dict

    @property
    def results(self):
        return {result["case"]: result for result in self.record["results"]}

    @property
    def verdicts(self):
        return {case: result["verdict"] for case, result in self.results.items()}


def run(*arguments, program=CUFAULT, env=None):
    """Runs `cufault run`, and reads its record from standard output."""
    done = execute(program, "run", *arguments, "--json", "-", env=env)
    assert done.stdout, done.stderr
    return Run(done.returncode, done.stderr, json.loads(done.stdout))


@dataclass
class BenchRun:
    exit_code: int
    console: str
    record: dict

    @property
    def statuses(self):
        return {each["benchmark"]: each["status"] for each in self.record["benchmarks"]}

    def result(self, variant):
        """The first result of that variant."""
        return next(each for each in self.record["results"] if each["variant"] == variant)


def bench(*arguments, program=CUFAULT, env=None):
    """Runs `cufault bench`, and reads its record from standard output."""
    done = execute(program, "bench", *arguments, "--json", "-", env=env)
    assert done.stdout, done.stderr
    return BenchRun(done.returncode, done.stderr, json.loads(done.stdout))


def run_suite(suite, *arguments, env=None):
    return run("--suite", SUITES / suite, "--allow-no-gpu", *arguments, env=env)


def families(cases):
    """The test suites put each case in a family that is named after the verdict it must get."""
    return {case: case.split("/")[0] for case in cases}


def unpack_tarball(folder, origin=PACKAGE):
    (tarball,) = origin.glob("cufault-*.tar.gz")
    folder.mkdir(parents=True)
    subprocess.run(["tar", "xzf", tarball, "-C", folder, "--strip-components=1"], check=True)
    return folder
