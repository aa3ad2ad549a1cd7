"""What a program keeps of its surroundings under `inject` and `fence`."""

import os
import pty
import signal
import sys
from pathlib import Path

from driver_programs import cufault, needs_plain_shim, with_driver
from processes import wait_until
from programs import CUFAULT, execute

pytestmark = needs_plain_shim


def test_it_keeps_the_descriptors_and_the_ignored_signals_that_it_was_given():
    Path("given").write_text("three")
    script = "import os, signal; print(os.read(3, 9), signal.getsignal(signal.SIGHUP).name)"
    shell = ("sh", "-c", 'trap "" HUP; "$@" 3<given', "sh")
    done = execute(
        *shell, CUFAULT, "inject", "alloc", "--", sys.executable, "-c", script, env=with_driver()
    )
    assert done.stdout == "b'three' SIG_IGN\n"


def test_its_handler_of_ctrl_c_runs_to_its_end():
    script = """import pathlib, time
try:
    pathlib.Path("ready").touch()
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(1.5)
    pathlib.Path("saved").touch()"""
    child, terminal = pty.fork()
    if child == 0:
        words = [CUFAULT, "inject", "alloc", "--", sys.executable, "-c", script]
        os.execve(CUFAULT, words, with_driver())
    wait_until(Path("ready").exists, "the program has started")
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 128 + signal.SIGINT
    os.close(terminal)
    assert Path("saved").exists()


def test_a_log_that_could_not_be_written_is_no_pass():
    script = """import ctypes, resource
cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context), cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(8))
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))"""
    done = cufault("fence", "--", sys.executable, "-c", script)
    assert done.returncode == 4
    assert "could not write to cufault's log" in done.stderr
