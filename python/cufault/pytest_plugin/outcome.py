"""One test's reports, and how trouble in its worker changes them."""

import re
import time
from collections.abc import Sequence
from typing import Any

import pytest

from .messages import Done, Phase, Trouble
from .process import Remains
from .record import Finding

DEVICE_ASSERT = re.compile(r"(?<![^\s:])([^\s:]+:\d+): .*block: \[.*\] (Assertion `.*` failed)")
PYTEST_FRAME = re.compile(
    r'(?m)^  File ".*/(_pytest|pluggy|cufault/pytest_plugin|pytest(?=/__))/.*".*\n'
)


class Outcome:
    def __init__(self, item: pytest.Item, *, is_repeat: bool = False) -> None:
        self.item = item
        self.is_repeat = is_repeat  # If so, nothing of it is shown.
        self.reports: list[pytest.TestReport] = []
        self.phase: Phase = "setup"  # The latest that began.
        self.trouble: Trouble | None = None
        self.done: Done | None = None  # None if the worker died.
        self.findings: list[Finding] = []
        self._phase_start = time.time()

    @property
    def has_failed(self) -> bool:
        return any(report.failed for report in self.reports)

    @property
    def used_gpu(self) -> bool:
        counts = self.done or Done()
        return bool(self.findings or counts.launches or counts.guarded or counts.gaps)

    def begin(self, phase: Phase) -> None:
        self.phase, self._phase_start = phase, time.time()

    def add(self, report: pytest.TestReport) -> None:
        """A second teardown, of the fixtures that were kept for the next test, joins the first."""
        first = self.report_of("teardown") if report.when == "teardown" else None
        if first is None or self.reports[-1] is not first:
            self.reports.append(report)
        elif report.failed and not first.failed:
            self.reports[-1] = report
        elif report.failed:
            first.sections.append(("Later error at teardown", report.longreprtext))

    def report_of(self, phase: Phase) -> pytest.TestReport | None:
        """Not that of a subtest, or of an attempt that was repeated."""
        own = (each for each in reversed(self.reports) if type(each) is pytest.TestReport)
        return next((each for each in own if each.when == phase), None)

    def complete(self, phase: Phase) -> pytest.TestReport:
        """The phase's report. A worker that died has left none, so a passing one is made."""
        if (report := self.report_of(phase)) is None:
            item, now = self.item, time.time()
            start = self._phase_start if phase == self.phase else now
            report = pytest.TestReport(
                item.nodeid,
                item.location,
                dict.fromkeys(item.keywords, 1),
                "passed",
                None,
                phase,
                sections=self.reports[-1].sections if self.reports else (),
                duration=now - start,
                start=start,
                stop=now,
                user_properties=self.reports[-1].user_properties if self.reports else None,
            )
            self.reports.append(report)
        return report

    def fail(self, phase: Phase, headline: str, details: Sequence[str] = ()) -> None:
        """The headline becomes the message of the summary and of JUnit. A traceback stays."""
        report = self.complete(phase)
        text = "\n".join([headline, *details])
        longrepr: Any = report.longrepr
        is_tests_own = report.failed and not vars(report).pop("cufault_raised", False)
        if is_tests_own and getattr(longrepr, "reprcrash", None):
            longrepr.addsection("cufault", text)
        else:
            longrepr = self._failure(f"{text}\n\n{report.longreprtext}" if is_tests_own else text)
        longrepr.reprcrash.message = headline
        report.outcome, report.longrepr = "failed", longrepr
        vars(report).pop("wasxfail", None)

    def fail_with(self, phase: Phase, findings: Sequence[Finding], note: str = "") -> str:
        """Returns the headline."""
        first, *others = "\n".join(map(str, findings)).split("\n")
        headline = f"{first} ({note})" if note else first
        self.fail(phase, headline, others)
        return headline

    def leave_unchecked(self, tool: str, reason: str) -> None:
        """A test that the tool could not judge is no pass."""
        call = self.report_of("call")
        if call is None or not call.passed:
            return
        text = f"passed, but {tool} could not judge it: {reason}"
        if self.item.config.option.cufault_unchecked == "skip":
            call.outcome = "skipped"
            call.longrepr = (*self._place(), text)
            vars(call).pop("wasxfail", None)
        else:
            self.fail("call", text, ["To skip such tests instead, pass --cufault-unchecked=skip."])

    def device_assert(self) -> str | None:
        """The place and the condition of an assert, if the driver printed them."""
        sections = (text for report in self.reports for _, text in report.sections)
        found = next(filter(None, map(DEVICE_ASSERT.search, sections)), None)
        return found and ": ".join(found.groups())

    def keep_last_output(self, remains: Remains) -> None:
        """For a worker that died before it could report its phase."""
        sections = self.complete(self.phase).sections
        for name, text in remains.captured.items():
            if text:
                sections.append((f"Captured {name} {self.phase}", text))

    def blame(self, trouble: Trouble, remains: Remains, assertion: str | None) -> str:
        """Fails the phase in which the trouble began, and no other. Returns the headline."""
        report = self.complete(trouble.phase)
        teardown = self.report_of("teardown")
        is_own = hasattr(teardown, "cufault_is_own_error")
        if teardown is not None and teardown is not report and teardown.failed and not is_own:
            report.sections.append(("Follow-on error at teardown", teardown.longreprtext))
            teardown.outcome, teardown.longrepr = "passed", None
        if trouble.kind == "expected fault":
            others = [each for each in self.findings if each.kind != "fault"]
            return self.fail_with(trouble.phase, others) if others else ""
        findings = self._explain(trouble, remains, assertion)
        if report.skipped and hasattr(report, "wasxfail"):
            return findings[0].message
        is_own_text = findings[0].message == trouble.text or trouble.kind == "finding"
        return self.fail_with(trouble.phase, findings, "" if is_own_text else trouble.text)

    def _failure(self, text: str) -> Any:
        """As of a pytest.fail() without a traceback, in the test's first line."""
        with pytest.raises(pytest.fail.Exception) as raised:
            pytest.fail(text, pytrace=False)
        longrepr: Any = raised.getrepr(style="value")
        longrepr.reprcrash.path, longrepr.reprcrash.lineno = self._place()
        return longrepr

    def _place(self) -> tuple[str, int]:
        return str(self.item.path), (self.item.location[1] or 0) + 1

    def _explain(self, trouble: Trouble, remains: Remains, assertion: str | None) -> list[Finding]:
        """The main cause comes first."""
        findings = sorted(self.findings, key=lambda each: each.kind != "fault")
        if trouble.error and not (findings and findings[0].message.startswith(trouble.error)):
            findings.insert(0, Finding("fault", trouble.error, {}))  # As after an injected one.
        elif not findings or trouble.kind in ("timeout", "capture"):
            findings.insert(0, Finding(trouble.kind, trouble.text, {}))
        if assertion:
            findings[0].message += f": {assertion}"
            findings[0].rows.pop("hint", None)
        if self.done is None and remains.stacks and trouble.kind in ("crash", "timeout"):
            stacks = PYTEST_FRAME.sub("", remains.stacks).strip()
            findings.append(Finding("stacks", f"\n{stacks}", {}))
        return findings
