"""Marks the step at which a process's error was expected."""

from collections.abc import Sequence
from dataclasses import dataclass

from cufault_report.documents.run import Expectation, Step


@dataclass(frozen=True)
class MarkedStep:
    step: Step
    expected_here: bool = False
    in_window: bool = False


def mark_steps(steps: Sequence[Step], expected: Expectation | None) -> list[MarkedStep]:
    """The steps, followed by the expected one if the process never got there."""
    if expected is None or expected.masked:
        return [MarkedStep(step) for step in steps]
    target = next((at for at, step in enumerate(steps) if _is_target(step, expected)), len(steps))
    if target == len(steps) and expected.finding and expected.point == "none":
        return [MarkedStep(step) for step in steps]  # The finding is the evidence, and not a step.
    if target == len(steps):
        name = expected.step or expected.point
        steps = [*steps, Step(point=expected.point, name=name, state="not reached")]
    earliest = next((at for at, step in enumerate(steps) if step.name == expected.earliest), target)
    return [
        MarkedStep(step, at == target, in_window=step.declared and earliest <= at < target)
        for at, step in enumerate(steps)
    ]


def _is_target(step: Step, expected: Expectation) -> bool:
    return step.declared and step.point == expected.point and expected.step in (None, step.name)
