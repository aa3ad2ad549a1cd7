"""What the controller and a worker say to each other."""

import contextlib
import sys
import warnings
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple

Phase = Literal["setup", "call", "teardown"]


class FixtureInstance(NamedTuple):
    """Names one setup of a fixture that several tests share, in every worker."""

    function: str
    scope: str  # The ID of the node that it lives for.
    parameter: int


# From the controller.


@dataclass
class Start:
    options: dict[str, object]  # Those that the controller has chosen since it was started.
    xdist_input: dict[str, Any] | None
    files: set[Path] | None  # Which to collect, or None for all.


@dataclass
class Run:
    key: str
    next_key: str | None  # The fixtures that this test does not use are torn down.
    broken_fixtures: dict[FixtureInstance, str]  # Why each is not to be set up again.


@dataclass
class Finish:
    """Tear down what is left, and exit."""


# From a worker.


@dataclass
class Ready:
    """The descriptors of the files that capture its output follow this message."""

    pid: int
    captured: tuple[str, ...]


@dataclass
class Missing:
    """The worker did not collect the test."""

    collection_errors: str


@dataclass
class Began:
    phase: Phase


@dataclass
class Report:
    data: dict[str, Any]


@dataclass
class Trouble:
    """Why a worker must be replaced. Only a test's first counts: the rest follows from it."""

    kind: Literal["fault", "expected fault", "finding", "capture", "timeout", "crash"]
    phase: Phase
    text: str
    error: str | None = None
    fixture: FixtureInstance | None = None


@dataclass
class Done:
    """Ends the answer to Run or Finish. The counts are those of the test."""

    launches: int = 0
    guarded: int = 0
    gaps: int = 0
    findings_so_far: int = 0
    exit_status: int = 0  # What the tests so far would give.
    shouldstop: bool | str = False
    shouldfail: bool | str = False


@dataclass
class Exit:
    """The worker's session was ended by pytest.exit(), or else by a KeyboardInterrupt."""

    reason: str | None = None
    returncode: int | None = None


@dataclass
class Warned:
    """A warning by its parts, since its class may be local to a test."""

    module: str
    category: str
    text: str
    filename: str
    line: int

    @classmethod
    def of(cls, warning: warnings.WarningMessage) -> "Warned":
        category, text = warning.category, str(warning.message)
        return cls(category.__module__, category.__name__, text, warning.filename, warning.lineno)

    def rebuild(self) -> warnings.WarningMessage:
        category = getattr(sys.modules.get(self.module), self.category, None)
        if not isinstance(category, type):
            category = type(self.category, (Warning,), {"__module__": self.module})
        return warnings.WarningMessage(self.text, category, self.filename, self.line)


def plain(value: Any) -> Any:
    """Turns all but built-in types into text: a tensor in a report must stay in the worker."""
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    if isinstance(value, dict):
        return {plain(key): plain(each) for key, each in value.items()}
    return value if type(value) in (str, bytes, int, float, bool, type(None)) else str(value)


def send(channel: Connection, message: object) -> None:
    """If the other side has gone, the next receive() says so."""
    with contextlib.suppress(ConnectionError):
        channel.send(message)


def receive(channel: Connection) -> object:
    """None once the other side has gone."""
    try:
        return channel.recv()
    except (EOFError, OSError):
        return None
