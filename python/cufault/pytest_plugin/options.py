"""The plugin's flags, and which kind of worker they give a test."""

import argparse
import shlex
from dataclasses import dataclass
from typing import Literal

import pytest

MARKER = "cuda_fault"
FIXTURE = "cuda_inject"
DEFAULT_TIMEOUT = 300.0

Mode = Literal["check", "fence", "shake"]


def seconds(text: str) -> float:
    max_seconds = 1_000_000  # poll() takes no more than 24 days.
    if not 0 <= (value := float(text)) <= max_seconds:
        raise argparse.ArgumentTypeError(f"takes from 0 to {max_seconds} seconds, not {text!r}")
    return value


def words(text: str) -> tuple[str, ...]:
    return tuple(shlex.split(text))


def add_to(parser: pytest.Parser) -> None:
    group = parser.getgroup("cufault", "CUDA faults")
    # Each is a switch of its own, since a flag with an optional value would swallow a path.
    for flag, mode, text in (
        ("--cufault", "check", "Blame each CUDA fault, crash or hang on its test, and go on."),
        ("--cufault=fence", "fence", "Also put guard pages around each allocation."),
        ("--cufault=shake", "shake", "Also look for races and unwritten memory in each test."),
        ("--cufault=off", None, "Undo an earlier --cufault, as from addopts."),
    ):
        group.addoption(flag, dest="cufault", action="store_const", const=mode, help=text)
    group.addoption(
        "--cufault-timeout",
        type=seconds,
        metavar="SECONDS",
        help=f"The deadline of each test, or 0 for none. Default: {DEFAULT_TIMEOUT:g}.",
    )
    group.addoption(
        "--cufault-args",
        type=words,
        default=(),
        metavar="FLAGS",
        help="More flags for `cufault fence` or `cufault shake`, as in --cufault-args=--blocking.",
    )
    group.addoption(
        "--cufault-unchecked",
        choices=("fail", "skip"),
        default="fail",
        help="What becomes of a passing test that fence or shake could not judge. Default: fail.",
    )
    group.addoption("--cufault-worker", help=argparse.SUPPRESS)
    group.addoption("--cufault-only", help=argparse.SUPPRESS)


def debugger_flag(given: argparse.Namespace) -> str | None:
    """A debugger needs the terminal and the test in one process."""
    if getattr(given, "usepdb", False):
        return "--pdb"
    return "--trace" if getattr(given, "trace", False) else None


def mode_of(given: argparse.Namespace) -> Mode | None:
    return None if debugger_flag(given) else getattr(given, "cufault", None)


def timeout_of(item: pytest.Item) -> float | None:
    """A test that pytest-timeout gives longer has that long."""
    timeout: float | None = item.config.option.cufault_timeout
    own = None
    if marker := item.get_closest_marker("timeout"):
        own = marker.args[0] if marker.args else marker.kwargs.get("timeout")
    elif timeout is None:
        own = getattr(item.config, "_env_timeout", None) or None  # Its flag, setting or variable.
    if timeout is None:
        timeout = DEFAULT_TIMEOUT
    if timeout and isinstance(own, int | float):
        timeout = max(timeout, own) if own else 0
    return timeout or None


def needs_worker(item: pytest.Item) -> bool:
    """Whether it needs one even without --cufault."""
    return bool(item.get_closest_marker(MARKER)) or FIXTURE in getattr(item, "fixturenames", ())


@dataclass(frozen=True)
class WorkerKind:
    """Tests of one kind can share a worker."""

    guards: bool
    dumps_core: bool
    more_flags: tuple[str, ...]

    @classmethod
    def of(cls, given: argparse.Namespace, *, expects_fault: bool = False) -> "WorkerKind":
        mode = mode_of(given)
        # A core dump delays a fault's error, which a test that expects it may be waiting for.
        return cls(
            guards=mode == "fence",
            dumps_core=not expects_fault,
            more_flags=given.cufault_args if mode != "shake" else (),
        )

    def fence_flags(self) -> list[str]:
        switches = {"--no-guards": not self.guards, "--no-core-dump": not self.dumps_core}
        own = [flag for flag, is_on in switches.items() if is_on and flag not in self.more_flags]
        return [*own, "--inject=on-request", *self.more_flags]
