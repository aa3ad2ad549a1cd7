import json
import os
import re
import shlex
import tempfile
import textwrap
from pathlib import Path

import pytest
from programs import CUFAULT, SOURCE
from slurm_cluster import NODES, Cluster, missing_programs

OLD_DRIVER = "580.1.2"


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{textwrap.dedent(body)}")
    path.chmod(0o755)
    return path


class FakeNodes:
    """A suite of cases and one of benchmarks, which say on each node what a test tells them to."""

    def __init__(self, fake_suite, folder):
        self._fake_suite = fake_suite
        self._folder = folder
        # Fake cases state no risk, which means `xid`. Those of the family `quiet` get theirs.
        self.cases = write_program(
            folder / "cases",
            """\
            [[ $2 == list ]] || exec "$0-$CUFAULT_NODE" "$@"
            CUFAULT_CHANNEL=1 "$0-$CUFAULT_NODE" "$@" |
              sed '/name=quiet/s/$/\trisk=quiet/' >&"$CUFAULT_CHANNEL"
            """,
        )
        # Only the suite of cases tells one GPU from another, so it describes them for both.
        self.benchmarks = write_program(
            folder / "benchmarks",
            """\
            [[ $2 == probe || $2 == health ]] && exec "${0%/*}/cases" "$@"
            exec "$0-$CUFAULT_NODE" "$@"
            """,
        )
        self.script(*NODES)

    def script(self, *nodes, case="passes", benchmark=None, driver=OLD_DRIVER):
        cases = {"quiet/steady": "passes", "quiet/varying": case, "xid/steady": "passes"}
        benchmarks = {"launch/empty": benchmark or {"off": [5000, 5010]}}
        for node in nodes:
            uuids = {f"gpu_{index}": {"uuid": f"GPU-{node}-{index}"} for index in (0, 1)}
            gpu = {"libcuda": f"/x/libcuda.so.{driver}"}
            self._fake_suite(cases, f"cases-{node}", gpu=gpu, **uuids)
            self._fake_suite(benchmarks, f"benchmarks-{node}", source="fake_benchmarks.py")

    def has_started_a_case(self, node):
        log = self._folder / f"cases-{node}.log"
        return log.exists() and "fault" in log.read_text().split()


@pytest.fixture
def program(tmp_path):
    """Writes a shell script that comes first on the PATH that `prefix` is used with."""
    return lambda name, body: write_program(tmp_path / "prefix/bin" / name, body)


@pytest.fixture
def nodes(fake_suite, tmp_path):
    return FakeNodes(fake_suite, tmp_path)


@pytest.fixture
def prefix(nodes, tmp_path):
    """An installation whose cufault has the fake suites in place of its own."""
    cufault, cases, benchmarks = (
        shlex.quote(str(path)) for path in (CUFAULT, nodes.cases, nodes.benchmarks)
    )
    write_program(
        tmp_path / "prefix/bin/cufault",
        f"""\
        [[ $1 == run ]] && set -- "$@" --suite {cases}
        exec {cufault} "${{@/#platform/{benchmarks}}}"
        """,
    )
    return tmp_path / "prefix"


@pytest.fixture
def cluster():
    """One starts in about a second, so each test has its own to break."""
    if missing := missing_programs():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no {', '.join(missing)}: install munge, slurmctld, slurmd and slurm-client")
    # munged wants a socket that everyone can reach, and pytest's own folders are private.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        cluster = Cluster(folder)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def problems():
    """Reads a folder's verdict as the kinds of problem of each node, its GPUs' included."""

    def read(folder):
        verdict = json.loads((folder / "fleet.json").read_text())
        return {
            node["name"]: {
                problem["kind"] for part in (node, *node["gpus"]) for problem in part["problems"]
            }
            for node in verdict["nodes"]
        }

    return read


@pytest.fixture
def shell_blocks():
    """Reads the `|` blocks of an example's YAML, which are its shell scripts."""

    def read(example):
        text = (SOURCE / "examples" / example).read_text()
        blocks = re.finditer(r"(?:run:|-) \|\n(( +).*\n(?:\2.*\n)*)", text)
        return [textwrap.dedent(block[1]) for block in blocks]

    return read
