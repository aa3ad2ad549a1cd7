"""Running inject and fence on programs that use the real driver, and print "step=outcome"."""

import json
import re
from dataclasses import dataclass

import pytest
from programs import SOURCE, SUITES, environment, execute

USER = SUITES / "runtime_user"
OK = "cudaSuccess"


def steps_in(output):
    return dict(re.findall(r"(?m)^(\w+)=(\S+)$", output))


def plain_steps(scenario, program=USER):
    return steps_in(execute(program, scenario, env=environment()).stdout)


def lines_with(marker, path="tests/suites/runtime_user.cu"):
    lines = (SOURCE / path).read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if marker in line}


@dataclass
class Outcome:
    exit_code: int
    record: dict
    console: str

    @property
    def steps(self):
        return steps_in(self.console)

    @property
    def failed(self):
        return {step: error for step, error in self.steps.items() if error.startswith("cudaError")}


def run_under(cufault, command, *words, **variables):
    done = execute(cufault, command, "--json=-", *words, env=environment(**variables))
    if done.returncode == 4:
        pytest.exit(f"Nothing more may run on this GPU:\n{done.stderr}", returncode=4)
    assert done.stdout, done.stderr
    print(done.stderr)
    return Outcome(done.returncode, json.loads(done.stdout), done.stderr)
