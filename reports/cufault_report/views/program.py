"""A user's program in words: its command, its stack and its end."""

import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from cufault_report.documents.common import Frame, Program

# Linux's numbers, which are not those of every machine that renders a record.
_SIGNALS = {
    4: "SIGILL",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    9: "SIGKILL",
    11: "SIGSEGV",
    13: "SIGPIPE",
    15: "SIGTERM",
}
_ENDINGS = {
    "timed_out": "timed out",
    "stopped": "was stopped",
    "unkillable": "could not be killed",
    "not_started": "did not start",
}


def describe_command(command: Sequence[str]) -> str:
    return shlex.join(command)


def describe_ending(program: Program) -> str:
    if program.ending == "exited" and program.status is not None:
        return f"exited with status {program.status}"
    if program.ending == "signalled" and program.signal is not None:
        name = _SIGNALS.get(program.signal)
        return f"died of signal {program.signal}" + (f" ({name})" if name else "")
    return _ENDINGS.get(program.ending, program.ending)


def describe_line(frame: Frame) -> str:
    return f"{frame.file}:{frame.line}" if frame.file and frame.line else frame.file or ""


def describe_address(frame: Frame) -> str:
    if frame.module is None:
        return ""
    offset = "" if frame.offset is None else f"{frame.offset:+#x}"
    return PurePosixPath(frame.module).name + offset
