"""A drill's findings, and what every drill asks of the service."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from batches import is_right
from service import Service


@dataclass
class Drill:
    cufault: str
    program: str
    folder: Path
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    checks: dict[str, bool] = field(default_factory=dict)
    figures: dict[str, object] = field(default_factory=dict)

    def start(self, name: str, rules: Sequence[str], *flags: str) -> Service:
        injector = [self.cufault, "inject", *rules, "--"] if rules else []
        return Service([*injector, self.program, *flags], self.folder / name)

    def check(self, claim: str, holds: bool) -> None:
        self.checks[claim] = self.checks.get(claim, True) and holds

    def check_answers(self, service: Service, poisoned: Sequence[int] = ()) -> Counter[str]:
        """What every drill asks of a service that has ended. Returns its batches by outcome."""
        self.check("the service ends cleanly", service.status == 0)
        exchanges = list(enumerate(service.exchanges, 1))
        self.check(
            "each batch is answered once, in its turn",
            all(each.number == str(number) for number, each in exchanges)
            and not service.extra_output,
        )
        self.check(
            "each good batch has the right result",
            all(
                each.outcome in {"gpu", "cpu"} and is_right(each.batch, each.text)
                for number, each in exchanges
                if number not in poisoned
            ),
        )
        if poisoned:
            self.check(
                "the poisoned batch is set aside, and reported",
                [number for number, each in exchanges if each.outcome == "set_aside"]
                == [event["batch"] for event in service.of_kind("set_aside")]
                == list(poisoned),
            )
        outcomes = Counter(each.outcome for each in service.exchanges)
        self.check(
            "the metrics agree with the answers",
            all(
                service.metric("cufault_batches_total", f'outcome="{outcome}"') == count
                for outcome, count in outcomes.items()
            ),
        )
        # A worker that fails to start may do so after the metrics were last written.
        errors = service.of_kind("error")
        self.check(
            "the metrics agree with the events",
            sum("batch" in each for each in errors)
            <= service.metric("cufault_errors_total")
            <= len(errors)
            and service.metric("cufault_recoveries_total")
            == service.metric("cufault_recovery_seconds_count")
            == len(service.of_kind("recovered")),
        )
        return outcomes
