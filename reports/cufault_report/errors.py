"""The error that ends the command with a message, and not with a traceback."""

from pathlib import Path


class CommandError(Exception):
    """A file that cannot be read or written, and why."""

    def __init__(self, path: Path, cause: str, exit_code: int = 2) -> None:
        super().__init__(f"{path}: {cause}")
        self.exit_code = exit_code
