"""The rows of a run's list of cases."""

from dataclasses import dataclass

from cufault_report.documents.run import Attempt, Result, Run
from cufault_report.views.grouping import group_by
from cufault_report.views.outcome import describe_observed
from cufault_report.views.severity import Severity, case_severity


@dataclass(frozen=True)
class CaseRow:
    result: Result
    severity: Severity

    @property
    def one_line_summary(self) -> str:
        observed, detector = self.result.observed, self.result.detector
        return self.result.reason or (describe_observed(observed, detector) if observed else "")

    @property
    def attempts_by_verdict(self) -> dict[str, list[Attempt]]:
        return group_by(self.result.attempts, lambda attempt: attempt.verdict)

    @property
    def facets(self) -> dict[str, list[str]]:
        result = self.result
        reported = "reported" if result.detected else "not reported"
        return {
            "verdict": [result.verdict],
            "family": [result.case.partition("/")[0]],
            "detector": [result.detector],
            "detection": [reported] if result.observed else [],
            "suite": [result.suite],
        }


def case_rows(run: Run) -> list[CaseRow]:
    """The worst first, and otherwise in the record's order."""
    rows = (CaseRow(each, case_severity(each.verdict, run.options.strict)) for each in run.results)
    return sorted(rows, key=lambda row: row.severity)
