"""Finding the processes that a test has caused."""

import contextlib
import time
from pathlib import Path


def processes_in(folder):
    """The live processes whose working folder is the test's own, less the test's."""
    own = Path("/proc/self").resolve()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if process != own and (process / "cwd").readlink() == folder:
                found.append(int(process.name))
    return found


def wait_until(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
