"""In a worker: checks the GPU after each phase of a test, and judges the `cuda_fault` marker."""

import inspect
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any

import pytest

from . import shim
from .messages import Began, Done, FixtureInstance, Phase, Trouble
from .options import MARKER


class TroubleFound(pytest.fail.Exception):  # type: ignore[misc, name-defined]
    """Fails a phase that raised nothing itself. The controller knows more, and rewords it."""


def instance_of(fixture: "pytest.FixtureDef[Any]", scope: str, parameter: int) -> FixtureInstance:
    function = inspect.unwrap(fixture.func)
    file = getattr(getattr(function, "__code__", None), "co_filename", "")
    return FixtureInstance(f"{file}::{fixture.argname}", scope, parameter)


def expected_errors(item: pytest.Item) -> list[str] | None:
    """None without the marker, and empty if any fault will do."""
    if (marker := item.get_closest_marker(MARKER)) is None:
        return None
    try:
        if marker.kwargs:
            raise shim.ShimError("it takes no keyword arguments")
        return [shim.request("name-error", str(error))["name"] for error in marker.args]
    except shim.ShimError as error:
        raise pytest.fail.Exception(f"{MARKER}: {error}", pytrace=False) from None


def exit_status_of(session: pytest.Session) -> int:
    if session.testsfailed:
        return int(pytest.ExitCode.TESTS_FAILED)
    return 0 if session.testscollected else int(pytest.ExitCode.NO_TESTS_COLLECTED)


class Checks:
    def __init__(self, send: Callable[[object], None], *, guards: bool) -> None:
        self._send = send
        self._guards = guards
        self._state = self._state_before = shim.GpuState()
        self._phase: Phase | None = None
        self._trouble: Trouble | None = None
        self._expected: list[str] | None = None
        self._broken_fixtures: dict[FixtureInstance, str] = {}

    def find_early_error(self) -> str | None:
        """The error of a fault that came before any test."""
        self._state = shim.check()
        return self._state.error

    def begin_test(self, broken_fixtures: dict[FixtureInstance, str]) -> None:
        self._state_before = self._state
        self._expected = None
        self._broken_fixtures = broken_fixtures

    def end_test(self, session: pytest.Session) -> Done:
        before, after = self._state_before, self._state
        return Done(
            launches=after.launches - before.launches,
            guarded=after.guarded - before.guarded,
            gaps=after.gaps,
            findings_so_far=after.findings,
            exit_status=exit_status_of(session),
            shouldstop=session.shouldstop,
            shouldfail=session.shouldfail,
        )

    def on_deadline(self, _signal: int, _frame: FrameType | None) -> None:
        """Gives the test a traceback, and its fixtures their teardown."""
        __tracebackhide__ = True
        if self._phase is not None:
            pytest.fail("the test's deadline passed here")

    def _checked(self, phase: Phase) -> Generator[None]:
        """Wraps a phase. It is the innermost wrapper, so what the driver prints is captured."""
        __tracebackhide__ = True
        self._send(Began(phase))
        self._phase = phase
        try:
            yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException:
            self.check(phase)
            raise
        else:
            self.check(phase)
        finally:
            self._phase = None
        trouble = self._trouble
        if trouble is not None and trouble.phase == phase and trouble.kind != "expected fault":
            raise TroubleFound(trouble.error or trouble.text, pytrace=False)
        if phase == "call" and trouble is None and self._expected is not None:
            wanted = " or ".join(self._expected) or "a CUDA fault"
            pytest.fail(f"expected {wanted}, but no fault happened", pytrace=False)

    @pytest.hookimpl(wrapper=True, trylast=True, specname="pytest_runtest_setup")
    def pytest_check_setup(self) -> Generator[None]:
        __tracebackhide__ = True
        yield from self._checked("setup")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        __tracebackhide__ = True
        yield from self._checked("call")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None]:
        __tracebackhide__ = True
        yield from self._checked("teardown")

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Comes after the skip markers, and before the fixtures."""
        self._expected = expected_errors(item)
        if self._broken_fixtures and isinstance(item, pytest.Function):
            indices = item.callspec.indices if hasattr(item, "callspec") else {}
            for name, definitions in item._fixtureinfo.name2fixturedefs.items():
                for node in item.listchain():
                    instance = instance_of(definitions[-1], node.nodeid, indices.get(name, 0))
                    if reason := self._broken_fixtures.get(instance):
                        pytest.fail(f"fixture {name!r} failed before: {reason}", pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: "pytest.FixtureDef[Any]", request: Any
    ) -> Generator[None, object, object]:
        """Names a shared fixture that faults, or it would cost a worker for each of its tests."""
        __tracebackhide__ = True
        if self._phase != "setup" or request.scope == "function":
            return (yield)
        self.check("setup")
        try:
            return (yield)
        finally:
            self.check("setup", instance_of(fixturedef, request.node.nodeid, request.param_index))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        self.amend(report, call)
        return report

    def amend(self, report: pytest.TestReport, call: pytest.CallInfo[None]) -> None:
        raised = call.excinfo.value if call.excinfo else None
        if isinstance(raised, TroubleFound):
            vars(report)["cufault_raised"] = True
        elif raised is not None and self._trouble and self._trouble.kind == "expected fault":
            # A framework raises the fault as it likes. The test's own errors still count.
            if not is_framework_error(raised):
                vars(report)["cufault_is_own_error"] = True
            elif call.when == "call":
                report.outcome, report.longrepr, call.excinfo = "passed", None, None

    def check(self, phase: Phase, fixture: FixtureInstance | None = None) -> None:
        if self._trouble is not None:
            return
        self._state = state = shim.check()
        if state.error is not None:
            self._trouble = self._fault(phase, state.error, fixture)
        elif self._guards and state.findings > 0:
            self._trouble = Trouble("finding", phase, "the fence has a finding", fixture=fixture)
        elif state.is_capturing and phase == "teardown":
            self._trouble = Trouble("capture", phase, "the test left a stream capture open")
        if self._trouble is not None:
            self._send(self._trouble)

    def _fault(self, phase: Phase, error: str, fixture: FixtureInstance | None) -> Trouble:
        if phase != "call" or self._expected is None:
            return Trouble("fault", phase, "", error, fixture)
        if error in self._expected or not self._expected:
            return Trouble("expected fault", phase, "", error)
        return Trouble("fault", phase, f"expected {' or '.join(self._expected)}", error)


def is_framework_error(raised: BaseException) -> bool:
    own = (AssertionError, AttributeError, ImportError, LookupError, NameError, TypeError)
    return isinstance(raised, Exception) and not isinstance(raised, own)
