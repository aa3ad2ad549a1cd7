"""The controller's handle on one worker, and on the `cufault fence` that it runs under."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from multiprocessing.reduction import recv_handle
from pathlib import Path

from cufault.installation import program_path

from . import messages
from .child import Invocation
from .messages import Done, Ready, Trouble
from .options import WorkerKind
from .record import Record
from .worker import DEADLINE_SIGNAL

# For a test to unwind and tear down after its deadline, unless the deadline is shorter.
MAX_GRACE_SECONDS = 10
# For cufault to end what a worker has left running, and to write its record.
REPORT_SECONDS = 60


class WorkerError(Exception):
    """No further test can run."""


@dataclass
class DeadlinePassed:
    """Stands among a worker's messages."""

    seconds: float


@dataclass
class Remains:
    """What an ended worker has left."""

    record: Record | None
    errors: str  # cufault's standard error.
    stacks: str  # Python's, at a crash or a deadline.
    captured: dict[str, str]  # Output that no report has.
    trouble: Trouble | None  # What it found as it exited.


def read_all(descriptor: int) -> str:
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")


class WorkerProcess:
    def __init__(self, invocation: Invocation, kind: WorkerKind, flags: Sequence[str] = ()) -> None:
        self.kind = kind
        self.tests_run = 0
        self.findings_seen = 0  # Those of earlier tests' child processes.
        self._pid: int | None = None
        self._is_busy = False
        self._captured: dict[str, int] = {}
        with contextlib.ExitStack() as kept, contextlib.ExitStack() as passed:
            self._folder = Path(kept.enter_context(tempfile.TemporaryDirectory(prefix="cufault-")))
            self._stacks = kept.enter_context((self._folder / "stacks").open("w+b")).fileno()
            self._errors = kept.enter_context((self._folder / "errors").open("w+b")).fileno()
            self._channel, far_end = Pipe()
            kept.enter_context(self._channel)
            lifeline, held_end = Pipe(duplex=False)
            kept.enter_context(held_end)
            stderr = os.dup(2)
            passed.callback(os.close, stderr)
            ends = [passed.enter_context(end).fileno() for end in (far_end, lifeline)]
            descriptors = [*ends, self._stacks, stderr]
            role = f"--cufault-worker={','.join(map(str, descriptors))}"
            fence = ["fence", *kind.fence_flags(), f"--json={self._folder / 'record.json'}"]
            # In a session of its own, so that Ctrl-C reaches the worker once, from close().
            self._cufault = subprocess.Popen(
                [program_path(), *fence, "--", *invocation.command(*flags, role)],
                cwd=invocation.directory,
                env=invocation.environment,
                stderr=self._errors,
                pass_fds=descriptors,
                start_new_session=True,
            )
            self._resources = kept.pop_all()

    def send(self, message: object) -> None:
        messages.send(self._channel, message)

    def wait_until_ready(self) -> None:
        """Collection has no deadline here either."""
        if self._pid is not None:
            return
        message = messages.receive(self._channel)
        if not isinstance(message, Ready):
            remains = self.wait(REPORT_SECONDS)
            if isinstance(message, messages.Exit):
                raise WorkerError(message.reason or "the worker was interrupted")
            raise WorkerError(f"the worker did not start:\n{remains.errors.strip()}")
        self._pid = message.pid
        for name in message.captured:
            self._captured[name] = descriptor = recv_handle(self._channel)
            os.set_inheritable(descriptor, False)
            self._resources.callback(os.close, descriptor)

    def ask(self, request: object, timeout: float | None) -> Iterator[object]:
        """The answer's messages. If the last is not Done, the worker has ended."""
        self.send(request)
        self._is_busy = True
        deadline = timeout and time.monotonic() + timeout
        is_late = False
        while True:
            if timeout and deadline and not self._channel.poll(max(deadline - time.monotonic(), 0)):
                if is_late:
                    self._signal(signal.SIGKILL)
                    break
                is_late = True
                self._signal(DEADLINE_SIGNAL)
                deadline = time.monotonic() + min(timeout, MAX_GRACE_SECONDS)
                yield DeadlinePassed(timeout)
                continue
            if (message := messages.receive(self._channel)) is None:
                break
            self._is_busy = not isinstance(message, Done | messages.Exit)
            yield message
            if not self._is_busy:
                break
        self._is_busy = False

    def wait(self, timeout: float | None) -> Remains:
        """For a worker that is on its way out."""
        if not self._has_ended(timeout and timeout + REPORT_SECONDS):
            self._signal(signal.SIGKILL)
            if not self._has_ended(REPORT_SECONDS):
                raise WorkerError("the worker could not be killed, so a kernel may be hung")
        last = messages.receive(self._channel) if self._channel.poll() else None
        return Remains(
            Record.read(self._folder / "record.json"),
            read_all(self._errors),
            read_all(self._stacks),
            {name: read_all(descriptor) for name, descriptor in self._captured.items()},
            last if isinstance(last, Trouble) else None,
        )

    def close(self, timeout: float | None) -> None:
        """Ends the worker in any state. Its fixtures are torn down, unless Ctrl-C comes again."""
        with self._resources:
            try:
                if self._pid is not None:
                    if self._is_busy:
                        self._signal(signal.SIGINT)
                    self._channel.close()
                    self._has_ended(timeout)
            finally:
                self._cufault.terminate()  # It takes the worker and its descendants along.
                self._has_ended(REPORT_SECONDS)

    def _has_ended(self, timeout: float | None) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._cufault.wait(timeout)
        return self._cufault.returncode is not None

    def _signal(self, number: int) -> None:
        if self._pid is not None and self._cufault.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, number)
