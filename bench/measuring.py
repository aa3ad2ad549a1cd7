"""What one run of a command costs."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path


def seconds_and_megabytes(command: Sequence[str | Path], exit_code: int) -> tuple[float, float]:
    """Wall time and peak memory. The command is forked, so its peak is at least this script's."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    if os.waitstatus_to_exitcode(status) != exit_code:
        sys.exit(f"{command[0]} did not exit with {exit_code}")
    return seconds, usage.ru_maxrss * 1024 / 1e6
