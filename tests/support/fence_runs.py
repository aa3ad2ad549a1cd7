"""Running driver_steps under `cufault fence`."""

from driver_programs import STEPS, recorded, with_driver
from programs import SOURCE, execute

FENCE_STEPS = SOURCE / "tests/suites/fence_steps.cpp"
POKE = "poke(unsigned char*)"
PEEK = "peek(unsigned char const*)"
MIB = 2**20


def fence(steps, flags="", **variables):
    return recorded("fence", flags.split(), [STEPS, *steps.split()], **variables)


def findings(done):
    return [kind for kind in ("faults", "slack_writes", "leaks") if done.record[kind]]


def unfenced(done):
    return {each["reason"]: each["count"] for each in done.record["unfenced"]}


def without_cufault(steps, **variables):
    """What the program prints without cufault."""
    return execute(STEPS, *steps.split(), env=with_driver(**variables)).stdout.splitlines()


def writes(done):
    return [(each["kernel"], each["bytes"], each["offset"]) for each in done.record["slack_writes"]]


def errors(done):
    """The steps that failed."""
    steps = (line.split() for line in done.lines)
    return [" ".join(words) for words in steps if words[0] != "nodes" and is_error(words)]


def is_error(words):
    return len(words) == 2 and words[1].isdigit() and words[1] != "0"
