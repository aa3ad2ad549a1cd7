"""The one error that a user is meant to see."""

from pathlib import Path


class Refusal(Exception):
    """A file that cannot be read or written, and why."""

    def __init__(self, path: Path, cause: str, exit_code: int = 2) -> None:
        super().__init__(f"{path}: {cause}")
        self.exit_code = exit_code
