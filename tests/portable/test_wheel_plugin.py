"""pytest finds the plugin in the wheel by itself. tests/pytest_plugin tests what it does."""

import os
import re
import shutil
from pathlib import Path

import pytest
from building import succeed
from plugin_runs import write_suite
from programs import SOURCE, execute

SUITE = """
    def test_before(): gpu.work()
    def test_faults(): gpu.poke()
    def test_after(): gpu.work()
"""


@pytest.fixture(scope="module", params=[pytest.__version__, "8.0.0"])
def command(request, venv):
    succeed(venv / "bin/python", "-m", "pip", "install", f"pytest=={request.param}")
    return venv / "bin/pytest"


@pytest.fixture
def run_pytest(command, fakes):
    shutil.copy(SOURCE / "tests/support/fake_gpu.py", ".")
    # Neither the checkout nor a cufault is on any path.
    env = {"LD_LIBRARY_PATH": str(fakes / "driver"), "PATH": os.defpath, "COLUMNS": "200"}
    return lambda *flags: execute(command, *flags, env=env | {"FAKE_CORE_DUMPS": "1"})


def failures(done):
    return re.findall(r"(?m)^FAILED test_suite.py::(.*)", done.stdout)


@pytest.mark.parametrize("flag", ["--cufault", "--cufault=fence"])
def test_a_fault_fails_only_its_own_test(run_pytest, flag):
    write_suite(SUITE)
    done = run_pytest(flag)
    assert done.returncode == 1, done.stdout + done.stderr
    (failure,) = failures(done)
    assert failure.startswith("test_faults - cudaErrorIllegalAddress in poke")
    assert "1 failed, 2 passed" in done.stdout


def test_plain_pytest_is_as_without_the_plugin(run_pytest):
    write_suite(
        SUITE
        + """
    def test_process():
        assert os.getppid() == int(open("parent").read())
        assert "LD_PRELOAD" not in os.environ
        assert "cufault/libexec" not in open("/proc/self/maps").read()
    """
    )
    Path("parent").write_text(str(os.getpid()))
    plain, without = (run_pytest("-q", "--tb=no", *flags) for flags in ([], ["-pno:cufault"]))
    assert failures(plain) == ["test_after - RuntimeError: CUDA error 700"], plain.stdout
    assert (plain.returncode, plain.stderr) == (without.returncode, without.stderr)
    assert plain.stdout.rpartition(" in ")[0] == without.stdout.rpartition(" in ")[0]
