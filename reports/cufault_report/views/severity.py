"""How good or bad a verdict looks."""

from enum import IntEnum


class Severity(IntEnum):
    """The worst sorts first."""

    BAD = 0
    WARNING = 1
    GOOD = 2
    SKIPPED = 3

    @property
    def css_class(self) -> str:
        return self.name.lower()

    @property
    def symbol(self) -> str:
        return {
            Severity.BAD: "✕",
            Severity.WARNING: "!",
            Severity.GOOD: "✓",
            Severity.SKIPPED: "○",
        }[self]


def case_severity(verdict: str, strict: bool) -> Severity:
    unconfirmed = Severity.BAD if strict else Severity.WARNING
    severities = {"pass": Severity.GOOD, "skip": Severity.SKIPPED, "unconfirmed": unconfirmed}
    return severities.get(verdict, Severity.BAD)


def site_severity(class_: str, failed: bool) -> Severity:
    """A mishandled error that the record does not count as a failure is one that was allowed."""
    severities = {
        "recovered": Severity.GOOD,
        "reported": Severity.GOOD,
        "not_reached": Severity.SKIPPED,
    }
    severities |= dict.fromkeys(("ignored", "crashed", "hung"), Severity.WARNING)
    return Severity.BAD if failed else severities.get(class_, Severity.BAD)


def benchmark_severity(status: str) -> Severity:
    return {"measured": Severity.GOOD, "skip": Severity.SKIPPED}.get(status, Severity.BAD)


def gate_severity(verdict: str) -> Severity:
    severities = {
        "within": Severity.GOOD,
        "too_noisy": Severity.WARNING,
        "unjudged": Severity.WARNING,
    }
    return severities.get(verdict, Severity.BAD)
