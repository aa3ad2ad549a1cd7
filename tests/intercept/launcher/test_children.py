"""Every process of a program that uses the GPU is reached by the shim, or else reported."""

import shutil
import sys
from pathlib import Path

import pytest
from driver_programs import DRIVER, LOOKUP, STEPS, USER, needs_plain_shim, recorded

pytestmark = needs_plain_shim

each_command = pytest.mark.parametrize(
    ("command", "flags"), [("inject", ["alloc"]), ("sweep", ["--calls=alloc"]), ("fence", [])]
)

STARTS = {
    "subprocess": "subprocess.run(child, env={})",
    "preload_replaced": "subprocess.run(child, env={'LD_PRELOAD': 'libm.so.6'})",
    "posix_spawn": "os.waitpid(os.posix_spawn(child[0], child, {}), 0)",
    "posix_spawnp": "os.waitpid(os.posix_spawnp(child[0], child, {}), 0)",
    "execv": "os.environ.clear(); os.execv(child[0], child)",
    "fexecve": "os.execve(os.open(child[0], os.O_RDONLY), child, {})",
    "system": "os.environ.clear(); os.system(' '.join(child))",
    "env": "subprocess.run(['env', '-i', *child])",
}
# A real context takes much longer to make than the fake one.
HOLD = """import ctypes, sys, time
cuda = ctypes.CDLL(sys.argv[1])
if sys.argv[2] == "context":
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
time.sleep(1)"""
BRIEF = """import ctypes, sys, time
cuda = ctypes.CDLL(sys.argv[1])
time.sleep(float(sys.argv[2]))
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
time.sleep(0.025)"""
# As a static launcher starts a child: no preloaded library sees the call.
RAW_EXEC = """import ctypes, sys
words = (ctypes.c_char_p * len(sys.argv))(*map(str.encode, sys.argv[1:]))
ctypes.CDLL("libc.so.6").execve(words[0], words, None)"""


def after_a_reached_process(*child):
    return ["sh", "-c", f"'{USER}' reported; status=$?; \"$@\"; exit $status", "sh", *child]


def python(script, *arguments):
    return [sys.executable, "-Sc", script, *arguments]


@pytest.mark.parametrize("start", STARTS)
def test_a_child_with_another_environment_is_reached(start):
    script = f"import os, subprocess, sys; child = sys.argv[1:]; {STARTS[start]}"
    done = recorded("inject", ["alloc"], python(script, STEPS, "alloc=8"))
    assert (done.exit_code, done.lines) == (0, ["alloc 2"])


def test_a_child_keeps_its_own_variables_and_gets_the_tools():
    child = ["env", "-i", "OWN=1", "LD_PRELOAD=libm.so.6", "/usr/bin/env"]
    done = recorded("fence", ["--blocking"], child)
    seen = dict(line.split("=", 1) for line in done.lines)
    assert seen.pop("LD_PRELOAD").startswith("libm.so.6:/")
    jax = {"XLA_PYTHON_CLIENT_ALLOCATOR", "XLA_PYTHON_CLIENT_PREALLOCATE"}
    pools = {"PYTHONPATH", "PYTORCH_NO_CUDA_MEMORY_CACHING", *jax}
    assert seen.keys() == {"OWN", "ASAN_OPTIONS", "CUDA_LAUNCH_BLOCKING", *pools}


@pytest.mark.parametrize("name", [DRIVER, DRIVER.with_suffix(""), "libcuda.so"], ids=str)
def test_a_process_that_opens_the_driver_by_another_name_is_reached(name):
    wrapper = ["env", f"LD_LIBRARY_PATH={DRIVER.parent}"]
    done = recorded("inject", ["alloc"], [*wrapper, LOOKUP, name, "legacy"])
    assert (done.exit_code, done.lines[0]) == (0, "alloc 2")


def test_a_sweep_has_the_sites_of_such_processes():
    child = ["env", "-i", LOOKUP, DRIVER, "legacy"]
    done = recorded("sweep", ["--calls=alloc"], after_a_reached_process(*child))
    assert (done.exit_code, len(done.record["sites"])) == (1, 2)


@each_command
@pytest.mark.parametrize("way", ["own_driver", "raw_exec"])
def test_a_process_that_cannot_be_reached_is_named(command, flags, way):
    child = {
        "own_driver": python(HOLD, Path(shutil.copy(DRIVER, ".")).absolute(), "context"),
        "raw_exec": python(RAW_EXEC, *python(HOLD, DRIVER, "context")),
    }[way]
    done = recorded(command, flags, after_a_reached_process(*child))
    assert done.exit_code == 3
    assert f"{Path(sys.executable).resolve()} (process " in done.reason
    assert "LD_PRELOAD" in done.reason


@pytest.mark.parametrize("start_seconds", [0.3, 0.31, 0.32, 0.33, 0.34])
def test_one_that_ends_soon_after_making_its_context_is_named_too(start_seconds):
    child = python(RAW_EXEC, *python(BRIEF, DRIVER, str(start_seconds)))
    done = recorded("inject", ["alloc"], after_a_reached_process(*child))
    assert (done.exit_code, "without the shim" in done.reason) == (3, True)


@pytest.mark.parametrize(
    "child",
    [python(HOLD, DRIVER, "context"), python(RAW_EXEC, *python(HOLD, DRIVER, "only_load"))],
    ids=["reached", "no_context"],
)
def test_other_processes_raise_no_alarm(child):
    assert recorded("inject", ["alloc"], after_a_reached_process(*child)).exit_code == 0
