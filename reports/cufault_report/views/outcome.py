"""A case's expected and observed outcomes, in the console's words."""

from dataclasses import dataclass

from cufault_report.documents.run import Expectation, Outcome, SoftCheck, Step

_SILENT_FAILURES = {"result": "a wrong result", "none": "silent damage"}


@dataclass(frozen=True)
class Tool:
    name: str
    label: str


_OWN_TOOLS = {"fence": Tool("fence", "Fence"), "shake": Tool("shake", "Shake")}


def tool_of(detector: str) -> Tool:
    """The tool that reports a detector's findings."""
    return _OWN_TOOLS.get(detector, Tool("compute-sanitizer", "Sanitizer"))


def describe_failure(failure: Outcome | Step) -> str:
    if failure.error:
        return failure.error
    if failure.status is not None:
        return f"status {failure.status}"
    if failure.check:
        return _describe_check(failure.check)
    if failure.exception is not None:
        return f'exception "{failure.exception}"'
    return _SILENT_FAILURES.get(failure.point, "a failure")


def describe_expected(expected: Expectation, detector: str) -> str:
    failure = "no error" if expected.masked else _describe_failure_and_place(expected)
    window = f" or as early as '{expected.earliest}'" if expected.earliest else ""
    return failure + window + _describe_stickiness_and_finding(expected, detector)


def describe_observed(observed: Outcome, detector: str) -> str:
    no_step_failed = observed.point == "none" and observed.step is None and not observed.error
    failure = "no error" if no_step_failed else _describe_failure_and_place(observed)
    return failure + _describe_stickiness_and_finding(observed, detector)


def _describe_failure_and_place(outcome: Outcome) -> str:
    failure = describe_failure(outcome)
    name = "" if outcome.step in (None, outcome.point) else outcome.step
    if outcome.point in _SILENT_FAILURES:
        kind = "failed check: " if outcome.point == "result" else ""
        return f"{failure} ({kind}{name})" if name else failure
    return f"{failure} at {outcome.point}" + (f" '{name}'" if name else "")


def _describe_stickiness_and_finding(outcome: Outcome, detector: str) -> str:
    stickiness = {True: ", sticky", False: ", not sticky", None: ""}[outcome.sticky]
    return stickiness + (
        f"; {tool_of(detector).name}: {outcome.finding}" if outcome.finding else ""
    )


def _describe_check(check: SoftCheck) -> str:
    claim = f" `{check.claim}`" if check.claim else ""
    details = {"position": check.position, "value": check.value, "count": check.count}
    known = ", ".join(f"{name} {value}" for name, value in details.items() if value is not None)
    return f"soft check{claim}" + (f" ({known})" if known else "")
