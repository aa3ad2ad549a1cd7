"""The --json of these scripts, which replaces only an empty file or one of its own format."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 256 << 20


@dataclass(frozen=True)
class RecordFile:
    path: Path
    format_name: str

    def is_stream(self) -> bool:
        is_special = self.path.exists() and not self.path.is_file() and not self.path.is_dir()
        return is_special or str(self.path).startswith(("/dev/std", "/dev/fd/"))

    def is_blank(self) -> bool:
        return not self.path.exists() or (self.path.is_file() and self.path.stat().st_size == 0)

    def has_own_format(self) -> bool:
        try:
            with self.path.open("rb") as file:
                return bool(json.loads(file.read(MAX_BYTES))["format"] == self.format_name)
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            return False

    def write(self, members: Mapping[str, object], *, tested: bool = True) -> None:
        """Writes beside a file that has appeared since the check, or if nothing was `tested`."""
        text = json.dumps({"format": self.format_name, "version": 1, **members}, indent=1) + "\n"
        if self.is_stream():
            with self.path.open("a") as stream:
                stream.write(text)
            return
        path = self.path.resolve()
        with tempfile.NamedTemporaryFile(
            "w", dir=path.parent, prefix=f"{path.stem}.", suffix=path.suffix, delete=False
        ) as temporary:
            temporary.write(text)
        written = Path(temporary.name)
        written.chmod(path.stat().st_mode & 0o666 if path.exists() else 0o644)
        if self.is_blank() or (tested and self.has_own_format()):
            written.replace(path)
            return
        print(f"{self.path} was not replaced. This run's record is {written}", file=sys.stderr)
        if tested:
            sys.exit(4)


def record_file(format_name: str) -> Callable[[str], RecordFile]:
    """An argparse type, so that a bad path is exit 2 before any work."""

    def check(text: str) -> RecordFile:
        file = RecordFile(Path(text), format_name)
        if file.is_stream():
            return file
        if not os.access(file.path.resolve().parent, os.W_OK):
            raise argparse.ArgumentTypeError(f"cannot write {text}")
        if not file.is_blank() and not file.has_own_format():
            raise argparse.ArgumentTypeError(
                f"{text} would be overwritten, but it is not {format_name} JSON. This flag is not "
                "a switch: it takes the name of the file to write"
            )
        return file

    return check
