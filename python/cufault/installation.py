"""Finds the `cufault` program."""

import shutil
from pathlib import Path

# In a wheel, this package's folder is also the prefix under which CMake installed the program.
BUNDLED_PROGRAM = Path(__file__).absolute().parent / "bin/cufault"


class ProgramNotFoundError(Exception):
    """This package came without the program, and PATH has none."""


def program_path() -> Path:
    """The program that was installed with this package. In a checkout, it is the one on PATH."""
    if BUNDLED_PROGRAM.is_file():
        return BUNDLED_PROGRAM
    if on_path := shutil.which("cufault"):
        return Path(on_path).absolute()
    raise ProgramNotFoundError(
        f"there is no cufault program at {BUNDLED_PROGRAM} or on PATH. Install cufault's wheel, "
        "or add the bin folder of a build or a tarball to PATH"
    )
