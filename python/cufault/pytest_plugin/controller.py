"""In the pytest that the user started: decides where each test runs, and reports it."""

import argparse
import contextlib
import faulthandler
import functools
import gc
import os
from collections.abc import Generator

import pytest

from cufault.installation import ProgramNotFoundError, program_path

from . import options, shim
from .child import Invocation
from .options import WorkerKind
from .outcome import Outcome
from .process import WorkerError
from .runner import Runner
from .shake import shake
from .snapshots import keep_unused_snapshots


class Controller:
    def __init__(self, config: pytest.Config, given: argparse.Namespace) -> None:
        self._config = config
        self._invocation = Invocation(config)
        self._runner = Runner(config, self._invocation)
        config.add_cleanup(self._runner.close)
        # Now, so that the worker imports and collects while this process does.
        if options.mode_of(given) and runs_tests_here(vars(given)):
            require_program()
            self._runner.spawn(WorkerKind.of(given))

    def prepare(self) -> None:
        if options.mode_of(self._config.option):
            require_program()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        self._runner.start(None)
        return (yield)

    def pytest_collection_finish(self) -> None:
        """Of the hooks that ask to come first, the latest does. A conftest.py's own protocol for
        tests, such as one that retries them, must run in the worker and not here."""
        self._config.pluginmanager.unregister(self)
        self._config.pluginmanager.register(self)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        if options.mode_of(self._config.option):
            # No test runs here, so spare pytest's exit from searching a framework for garbage.
            gc.freeze()
        try:
            return (yield)
        finally:
            self._runner.close()  # Before pytest-cov, for one, reads what the worker wrote.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        if (kind := self._kind_of(item)) is None:
            return None
        faulthandler.cancel_dump_traceback_later()  # The worker has faulthandler_timeout too.
        keep_unused_snapshots(self._config)
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        outcome = Outcome(item)
        try:
            self._run(outcome, kind, nextitem)
        except (WorkerError, ProgramNotFoundError) as error:
            self._runner.close()
            if not outcome.has_failed:
                outcome.fail(outcome.phase, f"cufault: {error}")
            if options.mode_of(self._config.option):
                item.session.shouldstop = f"cufault: {error}"
        self._tear_down_own_fixtures(outcome, nextitem)
        vars(outcome.complete("teardown")).update(
            cufault_used_gpu=outcome.used_gpu, cufault_broke_worker=outcome.trouble is not None
        )
        for report in outcome.reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        """Without a driver a marked test runs here, where it may skip but must not pass."""
        __tracebackhide__ = True
        yield
        if item.get_closest_marker(options.MARKER):
            pytest.fail("expected a CUDA fault, but there is no NVIDIA driver", pytrace=False)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item) -> bool | None:
        """Leaves pytest-timeout's timer to the worker."""
        return True if self._kind_of(item) else None

    @functools.cached_property
    def _has_driver(self) -> bool:
        return shim.has_driver()

    def _kind_of(self, item: pytest.Item) -> WorkerKind | None:
        """None for a test that runs in this process."""
        given = self._config.option
        if options.mode_of(given) or (options.needs_worker(item) and self._has_driver):
            return WorkerKind.of(given, expects_fault=bool(item.get_closest_marker(options.MARKER)))
        return None

    def _run(self, outcome: Outcome, kind: WorkerKind, nextitem: pytest.Item | None) -> None:
        item, runner = outcome.item, self._runner
        mode = options.mode_of(self._config.option)
        if runner.worker is None or runner.worker.kind != kind:
            runner.spawn(kind)
            # A worker for a few marked tests need not import the rest of the suite.
            is_general = mode is not None and kind.dumps_core
            same = (each.path for each in item.session.items if self._kind_of(each) == kind)
            runner.start(None if is_general else set(same))
        stays = nextitem is not None and self._kind_of(nextitem) == kind
        # The runs of a shake set the fixtures up themselves, so the worker must not hold any.
        runner.run(outcome, nextitem if stays and mode != "shake" else None)
        done = outcome.done
        if done is not None:
            item.session.shouldstop = item.session.shouldstop or done.shouldstop
            item.session.shouldfail = item.session.shouldfail or done.shouldfail
        # The fence gives its findings, and its reason for a gap, only when the worker has ended.
        if not stays or done is None or outcome.trouble or done.gaps or is_last(outcome):
            runner.retire(outcome)
        if mode == "shake" and can_be_shaken(outcome):
            shake(outcome, self._invocation)

    def _tear_down_own_fixtures(self, outcome: Outcome, nextitem: pytest.Item | None) -> None:
        """Those that an earlier test in this process has kept for this one."""
        item = outcome.item
        state = item.session._setupstate
        if not state.stack:
            return
        capture = self._config.pluginmanager.get_plugin("capturemanager")
        with capture.item_capture("teardown", item) if capture else contextlib.nullcontext():
            call = pytest.CallInfo.from_call(
                lambda: state.teardown_exact(nextitem), "teardown", reraise=KeyboardInterrupt
            )
        outcome.add(pytest.TestReport.from_item_and_call(item, call))


def require_program() -> None:
    try:
        program_path()
    except ProgramNotFoundError as error:
        raise pytest.UsageError(f"--cufault: {error}") from None


def runs_tests_here(given: dict[str, object]) -> bool:
    """A guess from the flags. If it is wrong, a worker starts late or for nothing."""
    distributes = given.get("numprocesses") or given.get("tx")
    lists = ("collectonly", "help", "version", "markers", "showfixtures")
    return not any(map(given.get, lists)) and (
        not distributes or "PYTEST_XDIST_WORKER" in os.environ
    )


def is_last(outcome: Outcome) -> bool:
    """Whether the session will stop once it has this test's reports."""
    session = outcome.item.session
    maxfail = session.config.option.maxfail
    has_reached_maxfail = maxfail and session.testsfailed + outcome.has_failed >= maxfail
    return bool(has_reached_maxfail or session.shouldstop or session.shouldfail)


def can_be_shaken(outcome: Outcome) -> bool:
    """A test that failed is shaken too, since a race may be why."""
    call = outcome.report_of("call")
    has_run = call is not None and not call.skipped and outcome.trouble is None
    return has_run and outcome.used_gpu and not options.needs_worker(outcome.item)
