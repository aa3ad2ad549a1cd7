"""Runs tests in one worker after another, and finds out what ended each."""

import dataclasses
import itertools
from pathlib import Path

import pytest

from . import options
from .child import Invocation, basetemp_of, random_seed_of
from .keys import key_of
from .messages import (
    Began,
    Done,
    Exit,
    Finish,
    FixtureInstance,
    Missing,
    Report,
    Run,
    Start,
    Trouble,
    Warned,
)
from .options import WorkerKind
from .outcome import Outcome
from .process import DeadlinePassed, Remains, WorkerProcess
from .record import NOTHING_TESTED, Record


class Runner:
    def __init__(self, config: pytest.Config, invocation: Invocation) -> None:
        self._config = config
        self._invocation = invocation
        self._numbers = itertools.count(1)
        self._broken_fixtures: dict[FixtureInstance, str] = {}
        self.worker: WorkerProcess | None = None

    def spawn(self, kind: WorkerKind, *flags: str) -> None:
        """The worker imports its plugins and conftest.py, and then waits for start()."""
        self.close()
        self.worker = WorkerProcess(self._invocation, kind, flags)

    def start(self, files: set[Path] | None) -> None:
        if self.worker is not None:
            xdist_input = getattr(self._config, "workerinput", None)
            chosen: dict[str, object] = {}
            # pytest clears the folder that it is given, so each worker gets one of its own. Under
            # xdist, suites expect its parent to be the same in every process.
            if basetemp := basetemp_of(self._config):
                separator = "/" if xdist_input is None else "-"
                chosen["basetemp"] = f"{basetemp}{separator}worker{next(self._numbers)}"
            if (seed := random_seed_of(self._config)) is not None:
                chosen["randomly_seed"] = seed
            self.worker.send(Start(chosen, xdist_input, files))

    def close(self) -> None:
        if (worker := self.worker) is not None:
            self.worker = None
            given = getattr(self._config.option, "cufault_timeout", None)
            worker.close(options.DEFAULT_TIMEOUT if given is None else given or None)

    def run(self, outcome: Outcome, nextitem: pytest.Item | None) -> None:
        assert self.worker is not None
        self.worker.wait_until_ready()
        self.worker.tests_run += 1
        next_key = None if nextitem is None else key_of(nextitem)
        self._ask(Run(key_of(outcome.item), next_key, self._broken_fixtures), outcome)
        if outcome.done is not None and outcome.trouble is None:
            self.worker.findings_seen = outcome.done.findings_so_far

    def retire(self, outcome: Outcome) -> None:
        """Ends the worker after that test, whose reports get whatever cufault has to say."""
        worker = self.worker
        assert worker is not None
        if outcome.done is not None:
            self._ask(Finish(), outcome)
        remains = worker.wait(options.timeout_of(outcome.item))
        self.close()
        record = remains.record
        outcome.findings = record.findings[worker.findings_seen :] if record else []
        if outcome.done is None:
            outcome.keep_last_output(remains)
        outcome.trouble = outcome.trouble or find_late_trouble(outcome, worker, remains)
        if trouble := outcome.trouble:
            assertion = self._find_assertion(outcome, worker.kind)
            headline = outcome.blame(trouble, remains, assertion)
            if trouble.fixture is not None:
                self._broken_fixtures[trouble.fixture] = headline
        elif record is not None:
            judge_coverage(outcome, worker, record)

    def _ask(self, request: Run | Finish, outcome: Outcome) -> None:
        assert self.worker is not None
        item, hook = outcome.item, self._config.hook
        outcome.done = None
        for message in self.worker.ask(request, options.timeout_of(item)):
            match message:
                case Began(phase):
                    outcome.begin(phase)
                case Report(data):
                    data["nodeid"] = item.nodeid
                    outcome.add(
                        hook.pytest_report_from_serializable(config=self._config, data=data)
                    )
                case Warned() if not outcome.is_repeat:
                    warning = {"warning_message": message.rebuild(), "when": "runtest"}
                    place = {"nodeid": item.nodeid, "location": None}
                    hook.pytest_warning_recorded.call_historic(kwargs=warning | place)
                case Trouble():
                    outcome.trouble = outcome.trouble or message
                case DeadlinePassed(seconds):
                    text = f"the test passed its deadline of {seconds:g} s (--cufault-timeout)"
                    outcome.trouble = outcome.trouble or Trouble("timeout", outcome.phase, text)
                case Missing(errors):
                    text = "the worker did not collect this test"
                    hint = "Its ID must be the same in every process."
                    outcome.fail("setup", text, [errors or hint])
                case Exit(None):
                    raise KeyboardInterrupt
                case Exit(str(reason), returncode):
                    pytest.exit(reason, returncode)
                case Done():
                    outcome.done = message

    def _find_assertion(self, outcome: Outcome, kind: WorkerKind) -> str | None:
        """Where a device assert failed, if its kernel has no line information.

        With a core dump the driver takes an assert for a launch failure, and may not print it. The
        test then runs once more without a dump, only to have that printed.
        """
        if not any(
            each.message.startswith("cudaErrorAssert ") and "device" not in each.rows
            for each in outcome.findings
        ):
            return None
        if outcome.device_assert() or not kind.dumps_core:
            return outcome.device_assert()
        again = Outcome(outcome.item, is_repeat=True)
        self.spawn(dataclasses.replace(kind, dumps_core=False), "--capture=fd")
        self.start({outcome.item.path})
        self.run(again, None)
        if again.done is None and self.worker is not None:
            again.keep_last_output(self.worker.wait(options.timeout_of(outcome.item)))
        self.close()
        return again.device_assert()


def find_late_trouble(outcome: Outcome, worker: WorkerProcess, remains: Remains) -> Trouble | None:
    """What shows only once the worker has ended."""
    record = remains.record
    if record is None:
        return Trouble("crash", outcome.phase, f"cufault failed: {remains.errors.strip()}")
    if outcome.done is None:
        return Trouble("crash", outcome.phase, f"the worker {record.describe_ending()}")
    if remains.trouble is not None:
        return remains.trouble
    if record.status not in (0, outcome.done.exit_status):
        text = f"after its last test, the worker {record.describe_ending()}"
        return Trouble("crash", "teardown", text)
    # Without guard pages, a fault of a test's child process is the test's own business.
    if outcome.findings and worker.kind.guards:
        return Trouble("finding", "teardown", "")
    return None


def judge_coverage(outcome: Outcome, worker: WorkerProcess, record: Record) -> None:
    counts = outcome.done or Done()
    if counts.gaps and record.exit_code == NOTHING_TESTED:
        outcome.leave_unchecked("fence", record.reason)
    elif counts.gaps and not counts.guarded:
        outcome.leave_unchecked("fence", "None of its allocations could be guarded.")
    elif record.exit_code >= NOTHING_TESTED and not is_harmless(record.reason, worker.kind):
        which = f"the last {worker.tests_run} tests" if worker.tests_run > 1 else "this test"
        outcome.fail("teardown", f"cufault could not check all of {which}: {record.reason}")


def is_harmless(reason: str, kind: WorkerKind) -> bool:
    """Tests need not use the GPU, and only the fence has to follow their child processes."""
    return reason.startswith("Nothing was tested") or (
        reason.startswith("The program left") and not kind.guards
    )
