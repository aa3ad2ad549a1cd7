"""Writes the page whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cufault_report.refusal import Refusal

_STANDARD_OUTPUT = Path("-")


def refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    # Unlike Path.exists(), this is false for a path that cannot even be looked at.
    if output == _STANDARD_OUTPUT or not os.access(output, os.F_OK):
        return
    for record in inputs:
        if output.samefile(record):
            raise Refusal(output, f"would overwrite the record {record}")


def write_page(output: Path, page: str) -> None:
    data = page.encode()
    try:
        if output == _STANDARD_OUTPUT:
            # A stream of our own, so that a failed write is not tried again at exit.
            with os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(data)
        elif output.exists() and not output.is_file():
            output.write_bytes(data)  # A device or a pipe must not be replaced.
        else:
            _replace(Path(os.path.realpath(output)), data)
    except OSError as error:
        raise Refusal(output, f"cannot be written: {error.strerror}") from error


def _replace(file: Path, data: bytes) -> None:
    # A temporary file would be private; one in a temporary folder gets the usual permissions.
    with tempfile.TemporaryDirectory(prefix=".cufault-report-", dir=file.parent) as folder:
        draft = Path(folder) / file.name
        draft.write_bytes(data)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
