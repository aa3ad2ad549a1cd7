"""The pytest that runs under the shim, and runs whichever test the controller asks for."""

import argparse
import atexit
import contextlib
import faulthandler
import fcntl
import gc
import os
import signal
import sys
import warnings
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any

import pytest

from . import messages, options
from .checks import Checks
from .child import Child
from .messages import Exit, Ready, Report, Run, Start, Warned

# One that no framework or test is likely to use.
DEADLINE_SIGNAL = signal.SIGRTMAX


class SilentReporter:
    """Stands in for the terminal reporter. It has no hooks, but live logs can still use it."""

    def __init__(self, reporter: object) -> None:
        self._reporter = reporter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reporter, name)


def die_with(lifeline: int) -> None:
    """Has the kernel kill this process when the pipe's writer ends, even in the midst of a hang."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


class Worker(Child):
    def __init__(self, config: pytest.Config, given: argparse.Namespace) -> None:
        super().__init__(config)
        channel, lifeline, stacks, stderr = map(int, given.cufault_worker.split(","))
        for descriptor in (channel, lifeline, stacks):
            os.set_inheritable(descriptor, False)
        # So far it was cufault's, whose report is not for the terminal.
        os.dup2(stderr, 2)
        os.close(stderr)
        die_with(lifeline)
        self._channel = Connection(channel)
        self._pid = os.getpid()
        self._stacks = stacks
        self._collection_errors: list[str] = []
        self._checks = Checks(self._send, guards=options.mode_of(given) == "fence")
        atexit.register(self._check_at_exit)  # The first to be registered is the last to run.

    def prepare(self) -> None:
        super().prepare()
        start = messages.receive(self._channel)
        if not isinstance(start, Start):
            raise SystemExit
        self.files = start.files
        vars(self.config.option).update(start.options)
        if start.xdist_input is not None:
            vars(self.config).update(workerinput=start.xdist_input, workeroutput={})

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self) -> None:
        plugins = self.config.pluginmanager
        plugins.register(self._checks)
        if plugins.has_plugin("terminalreporter"):
            reporter = plugins.unregister(name="terminalreporter")
            plugins.register(SilentReporter(reporter), "terminalreporter")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._collection_errors.append(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for collected in session.items:  # A plugin may have made some of its own.
            self._items.add(collected)
        gc.freeze()  # What was imported stays, and pytest would search it for garbage as it exits.
        if error := self._checks.find_early_error():
            pytest.exit(f"{error} while the tests were collected")
        self._announce()
        item = None
        while isinstance(message := messages.receive(self._channel), Run):
            self._checks.begin_test(message.broken_fixtures)
            if found := self._items.find(message.key):
                item = found
                nextitem = self._items.find(message.next_key or "")
                if nextitem is item:  # It was named twice.
                    nextitem = None
                self.config.hook.pytest_runtest_protocol(item=item, nextitem=nextitem)
            else:
                self._send(messages.Missing("\n".join(self._collection_errors)))
            self._send(self._checks.end_test(session))
        self._tear_down(item)
        self._send(self._checks.end_test(session))
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        with contextlib.suppress(OSError, ValueError):  # A test may have closed it.
            sys.stdout.flush()  # Under -s, a test's output precedes its verdict.
        # As the terminal reporter would. It is here that failed subtests fail their test.
        self.config.hook.pytest_report_teststatus(report=report, config=self.config)
        data = self.config.hook.pytest_report_to_serializable(config=self.config, report=report)
        self._send(Report(messages.plain(data)))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str) -> None:
        if when == "runtest":  # The controller has met the others itself.
            self._send(Warned.of(warning_message))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if isinstance(raised := excinfo.value, pytest.exit.Exception):
            self._send(Exit(raised.msg, raised.returncode))
        else:
            self._send(Exit())

    def _check_at_exit(self) -> None:
        if os.getpid() == self._pid:
            self._checks.check("teardown")

    def _send(self, message: object) -> None:
        # A child that a test has forked may return into pytest.
        if os.getpid() == self._pid:
            messages.send(self._channel, message)

    def _announce(self) -> None:
        """Also hands over what the controller will need if this process dies."""
        faulthandler.enable(self._stacks)
        signal.signal(DEADLINE_SIGNAL, self._checks.on_deadline)
        faulthandler.register(DEADLINE_SIGNAL, self._stacks, chain=True)
        captured = {}
        if (capture := self._capture()) is not None and self.config.option.capture == "fd":
            capture.resume_global_capture()
            captured = {"stdout": os.dup(1), "stderr": os.dup(2)}
            capture.suspend_global_capture()
        self._send(Ready(self._pid, tuple(captured)))
        for descriptor in captured.values():
            with contextlib.suppress(ConnectionError):
                send_handle(self._channel, descriptor, None)
            os.close(descriptor)

    def _capture(self) -> Any:
        return self.config.pluginmanager.get_plugin("capturemanager")

    def _tear_down(self, last: pytest.Item | None) -> None:
        """Ends the fixtures that were kept for a test that will not run here."""
        if last is None or not last.session._setupstate.stack:
            return
        capture = self._capture()

        def tear_down() -> None:
            try:
                last.session._setupstate.teardown_exact(None)
            finally:
                self._checks.check("teardown")

        with capture.item_capture("teardown", last) if capture else contextlib.nullcontext():
            call = pytest.CallInfo.from_call(tear_down, "teardown", reraise=KeyboardInterrupt)
        report = pytest.TestReport.from_item_and_call(last, call)
        self._checks.amend(report, call)
        self.pytest_runtest_logreport(report)
