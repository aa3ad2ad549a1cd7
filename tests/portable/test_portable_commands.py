"""Each command finds its helpers: from the wheel, and from the tarball under a real glibc 2.28."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from programs import environment, execute
from traces import CHAIN

ENTER = 'for f in dev proc; do mount --rbind /$f "$0/$f" || exit; done; exec chroot "$0" "$@"'


@dataclass
class Installation:
    command: list
    fakes: Path

    def execute(self, *arguments, driver=None):
        env = environment(CUDA_VISIBLE_DEVICES="", TMPDIR="/tmp", FAKE_EAGER="1")
        if driver:
            env |= {"LD_LIBRARY_PATH": str(self.fakes / driver), "CUDA_VISIBLE_DEVICES": "0"}
        return execute(*self.command, *arguments, env=env)

    def on_steps(self, tool, steps):
        """Gives the exit code and the report."""
        done = self.execute(
            *tool.split(), "--", self.fakes / "steps", *steps.split(), driver="driver"
        )
        return done.returncode, done.stdout + done.stderr


@pytest.fixture(params=["wheel", "glibc 2.28"])
def cufault(request, fakes):
    if request.param == "wheel":
        return Installation([request.getfixturevalue("venv") / "bin/cufault"], fakes)
    root = request.getfixturevalue("old_system")
    enter = ["unshare", "--map-root-user", "--mount", "sh", "-c", f"PATH=$PATH:/usr/sbin; {ENTER}"]
    return Installation([*enter, root, "/cufault/bin/cufault"], Path("/fakes"))


def test_run(cufault):
    done = cufault.execute("run", "init", "--allow-no-gpu", "--json", "-")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["summary"]["passed"] == 4


@pytest.mark.parametrize(
    ("suite", "name"), [("benchmarks", "gather"), ("platform", "tensor_cores")]
)
def test_bench(cufault, suite, name):
    done = cufault.execute("bench", "--list", "--suite", suite)
    assert (done.returncode, done.stderr) == (0, "")
    assert name in done.stdout


@pytest.mark.parametrize(
    ("tool", "steps", "exit_code", "words"),
    [
        ("inject alloc", "alloc=8", 0, "alloc 2\n"),
        ("fence", "alloc=4000 poke=3999 sync", 0, "poke 0\n"),
        ("fence", "alloc=4000 poke=4000 sync", 1, "driver_steps.cpp:"),
        ("sweep --calls alloc", "alloc=8", 1, "driver_steps.cpp:"),
        ("trace", CHAIN, 0, "get 0\n"),
        ("shake", CHAIN, 0, "3 runs of 4 operations, with 1 result compared"),
        ("shake", "alloc=64 get", 1, "nothing has written"),
    ],
)
def test_a_tool_in_the_shim(cufault, tool, steps, exit_code, words):
    code, output = cufault.on_steps(tool, steps)
    assert code == exit_code, output
    assert words in output


@pytest.mark.parametrize("tool", ["fence", "sweep --calls alloc"])
def test_the_c_library_behaves_as_without_cufault(cufault, tool):
    done = cufault.execute(*tool.split(), "--", cufault.fakes / "libc_user", driver="driver")
    assert done.returncode == 0, done.stdout + done.stderr


def test_doctor(cufault):
    done = cufault.execute("doctor", "--json", "-", driver="driver")
    assert [gpu["name"] for gpu in json.loads(done.stdout)["gpus"]] == ["Fake GPU 0"]


def test_completion(cufault):
    assert "complete " in cufault.execute("completion", "bash").stdout


def test_fuzz(venv, fakes, fake_suite):
    # The real catalogue would ask the fake driver for more than it has.
    (package,) = venv.glob("lib/*/site-packages/cufault")
    shutil.copytree(package, "site/cufault")
    for file in fake_suite({"a/case": "faults"}, "catalogue").parent.glob("catalogue*"):
        shutil.copy(file, "site/cufault/libexec/cufault")
    cufault = Installation(["env", "PYTHONPATH=site", venv / "bin/cufault"], fakes)
    done = cufault.execute("fuzz", "--programs", "16", "-j", "1", "--json", "-", driver="jit")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["summary"]["programs"] == 16
