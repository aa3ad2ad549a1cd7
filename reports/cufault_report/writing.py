"""Writes the page whole or not at all, and never over a file that is not a report."""

import errno
import os
import shutil
import sys
import tempfile
from pathlib import Path

from cufault_report.errors import CommandError

STANDARD_OUTPUT = Path("-")
_WRITE_FAILED = 4

# Every release's page has these near its start.
_SIGNATURE = (
    b"<!DOCTYPE html>",
    b"\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-",
    b'<nav aria-label="Verdicts">',
)
_SIGNATURE_BYTES = 1 << 20


def check_output(output: Path) -> None:
    """Raises unless `output` is a stream, a new file, an empty file or an earlier report."""
    try:
        if _is_stream(output):
            return
        file = Path(os.path.realpath(output))
        with tempfile.TemporaryDirectory(prefix=".cufault-report-", dir=file.parent):
            pass
        if not os.path.lexists(file):
            return
        with file.open("r+b") as old:
            start = old.read(_SIGNATURE_BYTES)
    except OSError as error:
        raise CommandError(output, f"cannot be written: {error.strerror}") from error
    if start and not _is_report(start):
        raise CommandError(
            output,
            "would be overwritten, but it is not a cufault report. -o takes the name of the page "
            "to write, and not a record. To replace this file, remove it first",
        )


def write_page(output: Path, page: str) -> None:
    data = page.encode()
    check_output(output)  # Again, since a large page takes a while to render.
    try:
        if output == STANDARD_OUTPUT:
            if sys.stdout is None:
                raise OSError(errno.EBADF, os.strerror(errno.EBADF))
            # A stream of our own, so that a failed write is not tried again at exit.
            with os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(data)
        elif _is_stream(output):
            with output.open("ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(output)), data)
    except OSError as error:
        raise CommandError(output, f"cannot be written: {error.strerror}", _WRITE_FAILED) from error


def _is_report(start: bytes) -> bool:
    return start.lstrip().startswith(_SIGNATURE[0]) and all(part in start for part in _SIGNATURE)


def _is_stream(output: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor, which is added to and not replaced."""
    return (
        output == STANDARD_OUTPUT
        or str(output) in ("/dev/stdout", "/dev/stderr")
        or any(map(output.match, ("/dev/fd/*", "/proc/*/fd/*")))
        or (output.exists() and not output.is_file() and not output.is_dir())
    )


def _replace(file: Path, data: bytes) -> None:
    # A temporary file would be private; one in a temporary folder gets the usual permissions.
    with tempfile.TemporaryDirectory(prefix=".cufault-report-", dir=file.parent) as folder:
        temporary = Path(folder) / file.name
        temporary.write_bytes(data)
        if file.exists():
            shutil.copymode(file, temporary)
        temporary.replace(file)
