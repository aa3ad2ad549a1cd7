"""The plugin's line in the summary. It goes by the reports, so that it also works under xdist."""

import pytest

from . import options


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._tests = self._gpu_tests = self._broken_workers = 0

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "cufault_used_gpu"):  # One report of each test, even if it was rerun.
            self._tests += 1
            self._gpu_tests += report.cufault_used_gpu
            self._broken_workers += getattr(report, "cufault_broke_worker", False)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_xdist_worker = hasattr(self._config, "workerinput")
        if self._has_tested_nothing() and session.exitstatus == 0 and not is_xdist_worker:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if flag := options.debugger_flag(self._config.option):
            text = f"off, because {flag} needs the tests in this process"
            terminalreporter.write_line(f"cufault: {text}", yellow=True)
        elif self._has_tested_nothing():
            text = f"no test used the GPU, so {self._config.option.cufault} checked nothing"
            terminalreporter.write_line(f"cufault: {text}", yellow=True)
        elif self._tests:
            terminalreporter.write_line(
                f"cufault: {self._gpu_tests} of {self._tests} tests used the GPU, and "
                f"{self._broken_workers} broke a worker"
            )

    def _has_tested_nothing(self) -> bool:
        has_tool = options.mode_of(self._config.option) in ("fence", "shake")
        return has_tool and self._tests > 0 and self._gpu_tests == 0
