"""Reads the JSON record of `cufault fence` or `cufault shake`."""

import json
import signal
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

NOTHING_TESTED = 3
MAX_FRAMES = 5
RUNNER_FOLDERS = (Path(__file__).parent, Path(pytest.__file__).parent)


@dataclass
class Finding:
    kind: str
    message: str
    rows: dict[str, str]

    def __str__(self) -> str:
        width = 12
        rows = (
            f"{label:<{width - 1}} {textwrap.indent(text, ' ' * width).lstrip()}"
            for label, text in self.rows.items()
        )
        return "\n".join([self.message, *(textwrap.indent(row, "    ") for row in rows)])


@dataclass
class Record:
    exit_code: int
    reason: str
    findings: list[Finding]  # Only those that fail a run.
    signal_name: str | None  # This or `status` says how the program ended.
    status: int | None

    @classmethod
    def read(cls, path: Path) -> "Record | None":
        """None if cufault wrote none, as when it could not start the program."""
        try:
            document = json.loads(path.read_bytes())
        except (OSError, ValueError):
            return None
        program = document["program"]
        return cls(
            exit_code=document["summary"]["exit_code"],
            reason=document["summary"]["reason"] or "",
            findings=[read_finding(each) for each in document["findings"] if each["failed"]],
            signal_name=program["signal"] and name_signal(program["signal"]),
            status=program["status"],
        )

    def describe_ending(self) -> str:
        if self.signal_name:
            return f"was killed by {self.signal_name}"
        return "was stopped" if self.status is None else f"exited with status {self.status}"


def name_signal(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")


def read_finding(finding: dict[str, Any]) -> Finding:
    stacks = [finding | {"label": finding["stack_label"]}, *finding["other_stacks"]]
    # The test's traceback shows which call returned a fault.
    rows = {each["label"]: stack_text(each) for each in stacks if each["label"] != "seen at"}
    rows |= {each["label"]: each["text"] for each in finding["details"]}
    rows.pop("seen by", None)
    if finding["kernel"] and finding["kind"] != "fault":  # A fault's message names it.
        rows = {"kernel": finding["kernel"]} | rows
    return Finding(finding["kind"], finding["message"], {k: v for k, v in rows.items() if v})


def stack_text(place: dict[str, Any]) -> str:
    """The user's innermost frames."""
    lines: list[str] = []
    for frame in place["stack"]:
        file, line = frame["file"], frame["line"]
        has_begun = bool(lines) or place["source"] == {"file": file, "line": line}
        if has_begun and line:
            if any(map(Path(file).absolute().is_relative_to, RUNNER_FOLDERS)):
                break
            lines.append(f"{frame['function'] or '?'} at {file}:{line}")
    return "\n".join(lines[:MAX_FRAMES])
