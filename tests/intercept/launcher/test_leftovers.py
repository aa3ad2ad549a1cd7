"""What a program leaves running may finish. What does not is killed, and named."""

import sys
from pathlib import Path

import pytest
from driver_programs import DRIVER, STEPS, USER, needs_plain_shim, recorded
from sweeps import ALLOCS, classes

pytestmark = needs_plain_shim

# The timeout also ends the wait for leftovers, which would otherwise take 10 s.
SOON = "--timeout=3"
HOLD_CONTEXT = """import ctypes, sys, time
ctypes.CDLL(sys.argv[1]).cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
time.sleep(600)"""


def shell(script, *arguments):
    return ["sh", "-c", script, "sh", *arguments]


@pytest.mark.parametrize(("command", "flags"), [("inject", ["alloc"]), ("fence", [])])
def test_a_child_that_outlives_the_program_finishes_its_file(command, flags):
    script = f"'{STEPS}' alloc=8 free; (sleep 0.3; echo whole) > log &"
    done = recorded(command, flags, shell(script))
    assert (Path("log").read_text(), "killed" in done.errors) == ("whole\n", False)


def test_an_overrun_in_such_a_child_is_found():
    script = f"'{STEPS}' alloc=8 free; (sleep 0.3; '{STEPS}' alloc=4004 poke=4004 free) &"
    done = recorded("fence", [], shell(script))
    assert (done.exit_code, len(done.record["slack_writes"])) == (1, 1)


@pytest.mark.parametrize("lacks", [None, "landlock"])
def test_a_sweep_judges_and_keeps_what_such_a_child_writes(lacks):
    Path("result").write_text("old")
    script = f"echo started; '{USER}' reported >&2; r=$?; (sleep 0.3; echo $r) > result &"
    done = recorded("sweep", ALLOCS, shell(script), kernel_lacks=lacks)
    assert (done.exit_code, classes(done), Path("result").read_text()) == (1, ["ignored"], "0\n")


def test_a_sweep_keeps_no_file_of_a_child_that_it_had_to_kill():
    Path("result").write_text("old")
    done = recorded("sweep", [*ALLOCS, SOON], shell(f"'{USER}' reported; sleep 600 > result &"))
    assert (done.exit_code, Path("result").read_text()) == (3, "old")
    assert "left sleep running" in done.reason


def test_a_faulted_run_that_leaves_a_child_has_not_hung():
    script = f"'{USER}' reported || {{ sleep 600 & exit 1; }}"
    done = recorded("sweep", [*ALLOCS, SOON], shell(script))
    assert (done.exit_code, classes(done)) == (0, ["reported"])


def test_a_killed_child_that_had_not_used_the_gpu_yet_leaves_the_check_incomplete():
    done = recorded("fence", [SOON], shell(f"'{STEPS}' alloc=8 free; sleep 600 &"))
    assert (done.exit_code, "The program left sleep running" in done.reason) == (3, True)


def test_a_killed_child_that_used_the_gpu_leaves_the_check_incomplete():
    child = [sys.executable, "-Sc", HOLD_CONTEXT, DRIVER]
    done = recorded("inject", ["alloc", SOON], shell(f"'{STEPS}' alloc=8; \"$@\" &", *child))
    assert (done.exit_code, "running, and cufault killed it" in done.reason) == (3, True)
