"""The `cufault` command that pip installs."""

import os
import signal
import sys
from pathlib import Path

from cufault.installation import BUNDLED_PROGRAM

_UNHEALTHY = 4


def _original_environment() -> dict[bytes, bytes]:
    """In the C locale Python sets LC_CTYPE, which a program under test must not inherit."""
    entries = (
        entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0")
    )
    return {name: value for name, equals, value in entries if name and equals}


def main() -> int:
    arguments = sys.argv[1:]
    # The program would look for a Python on PATH, which may not be the one that has this package.
    if arguments[:1] == ["report"] and not {"-h", "--help"} & set(arguments):
        from cufault_report.cli import main as report  # noqa: PLC0415 (it loads matplotlib)

        return report(arguments[1:])

    environment = _original_environment()
    if arguments[:1] == ["labels"]:  # For pyarrow.
        environment.setdefault(b"CUFAULT_PYTHON", os.fsencode(sys.executable))

    # Python ignores these two, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(BUNDLED_PROGRAM, (BUNDLED_PROGRAM, *arguments), environment)
    except OSError as error:
        print(f"cufault: cannot start {BUNDLED_PROGRAM}: {error.strerror}", file=sys.stderr)
        return _UNHEALTHY
