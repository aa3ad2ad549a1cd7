"""Running driver_steps under `cufault trace` and `cufault shake`."""

import json

from driver_programs import STEPS, cufault, recorded

CHAIN = "alloc=64 keep=a set=1 alloc=64 keep=b add=a divide=2 get"


def trace(name, steps, flags="", **variables):
    """Leaves NAME.json, and gives the outcome with that record."""
    words = ("trace", *flags.split(), f"--json={name}.json", "--", STEPS, *steps.split())
    done = cufault(*words, **variables)
    with open(f"{name}.json") as file:
        done.record = json.load(file)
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
