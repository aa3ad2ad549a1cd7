"""How good or bad a verdict looks."""

from enum import IntEnum


class Tone(IntEnum):
    """The worst sorts first."""

    BAD = 0
    DOUBTFUL = 1
    GOOD = 2
    SKIPPED = 3

    @property
    def css_class(self) -> str:
        return self.name.lower()

    @property
    def symbol(self) -> str:
        return {Tone.BAD: "✕", Tone.DOUBTFUL: "!", Tone.GOOD: "✓", Tone.SKIPPED: "○"}[self]


def case_tone(verdict: str, strict: bool) -> Tone:
    unconfirmed = Tone.BAD if strict else Tone.DOUBTFUL
    tones = {"pass": Tone.GOOD, "skip": Tone.SKIPPED, "unconfirmed": unconfirmed}
    return tones.get(verdict, Tone.BAD)


def site_tone(class_: str, failed: bool) -> Tone:
    """A mishandled error that the record does not count as a failure is one that was allowed."""
    tones = {"recovered": Tone.GOOD, "reported": Tone.GOOD, "not_reached": Tone.SKIPPED}
    tones |= dict.fromkeys(("ignored", "crashed", "hung"), Tone.DOUBTFUL)
    return Tone.BAD if failed else tones.get(class_, Tone.BAD)


def benchmark_tone(status: str) -> Tone:
    return {"measured": Tone.GOOD, "skip": Tone.SKIPPED}.get(status, Tone.BAD)


def gate_tone(verdict: str) -> Tone:
    tones = {"within": Tone.GOOD, "too_noisy": Tone.DOUBTFUL, "unjudged": Tone.DOUBTFUL}
    return tones.get(verdict, Tone.BAD)
