"""The table of a shake's runs."""

from dataclasses import dataclass

from cufault_report.documents.shake import Shake, ShakenRun
from cufault_report.views.severity import Severity


@dataclass(frozen=True)
class RunRow:
    number: int
    run: ShakenRun

    @property
    def severity(self) -> Severity:
        """A run that differs is only a warning, since it may be noise. The findings judge it."""
        if self.number == 1:  # It is what the others are compared with.
            return Severity.SKIPPED
        return Severity.GOOD if self.run.outcome == "same" else Severity.WARNING


def run_rows(shake: Shake) -> list[RunRow]:
    return [RunRow(number, run) for number, run in enumerate(shake.runs, 1)]
