"""Running pytest with cufault's plugin on a suite in the current folder."""

import os
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from programs import SOURCE, execute

COMMAND = [sys.executable, "-m", "pytest", "-p", "cufault.pytest_plugin", "--junitxml=junit.xml"]
XDIST = ["-p", "xdist.plugin", "-n2"]


@dataclass
class PytestRun:
    exit_code: int
    console: str
    cases: list[ElementTree.Element]

    @property
    def outcomes(self):
        """By test, from the JUnit file, where each must be once and have at most one problem."""
        outcomes = {}
        for case in self.cases:
            problems = [each.tag for each in case if each.tag in ("failure", "error", "skipped")]
            assert case.get("name") not in outcomes, self.console
            outcomes[case.get("name")] = "+".join(problems) or "passed"
        return outcomes

    @property
    def problems(self):
        return {name: outcome for name, outcome in self.outcomes.items() if outcome != "passed"}

    def _problem(self, name):
        (case,) = (each for each in self.cases if each.get("name") == name)
        return next(each for each in case if each.tag in ("failure", "error", "skipped"))

    def message(self, name):
        return self._problem(name).get("message").splitlines()[0]

    def text(self, name):
        return self._problem(name).text


def write_suite(source, name="test_suite.py", imports="import fake_gpu as gpu"):
    Path(name).write_text(f"import os, time, pytest\n{imports}\n{textwrap.dedent(source)}")


def line_of(mark, name="test_suite.py"):
    lines = enumerate(Path(name).read_text().splitlines(), 1)
    (number,) = (number for number, text in lines if text.endswith(f"# {mark}"))
    return f"{name}:{number}"


def with_plugin(environment, cufault, folders=("python", "tests/support")):
    paths = [*(SOURCE / folder for folder in folders), environment.get("PYTHONPATH")]
    return environment | {
        "PATH": f"{cufault.parent}:{os.environ['PATH']}",
        "PYTHONPATH": ":".join(str(path) for path in paths if path),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "COLUMNS": "200",
    }


def run_pytest(environment, *arguments, folder=Path()):
    junit = folder / "junit.xml"
    junit.unlink(missing_ok=True)
    done = execute(*COMMAND, *arguments, env=environment, input="", cwd=folder)
    cases = list(ElementTree.parse(junit).iter("testcase")) if junit.exists() else []
    return PytestRun(done.returncode, done.stdout + done.stderr, cases)
