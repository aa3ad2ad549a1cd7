"""Running driver_steps under `cufault trace` and `cufault shake`."""

import json
from pathlib import Path

from driver_programs import STEPS, cufault, recorded

CHAIN = "alloc=64 keep=a set=1 alloc-async=64 keep=b assign=a divide=2 get"


def trace(name, steps, flags="", **variables):
    """Leaves NAME.json, and gives the outcome with that record."""
    words = ("trace", *flags.split(), f"--json={name}.json", "--", STEPS, *steps.split())
    done = cufault(*words, **variables)
    done.record = json.loads(Path(f"{name}.json").read_text())
    return done


def diff(*names):
    done = cufault("diff", "--json=-", *(f"{name}.json" for name in names))
    done.record = json.loads(done.stdout or "null")
    return done


def shake(steps, flags="", **variables):
    # A shake waits for each operation by queries, which only an eager driver answers.
    return recorded("shake", flags.split(), [STEPS, *steps.split()], FAKE_EAGER="1", **variables)


def details(finding):
    return {each["label"]: each["text"] for each in finding["details"]}


def failures(done):
    return [each for each in done.record["findings"] if each["failed"]]
