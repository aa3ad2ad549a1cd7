"""A job of the shipped batch script."""

import json
import os
from pathlib import Path

from programs import CUFAULT, SOURCE
from slurm_cluster import NODES

SCRIPT = SOURCE / "examples/slurm/fleet.sbatch"
FINAL_STATES = {"COMPLETED", "FAILED", "CANCELLED", "NODE_FAIL", "TIMEOUT"}


class Job:
    def __init__(self, cluster, out, arguments, sbatch_options=()):
        self.cluster = cluster
        self.out = out
        self.id = cluster.command(
            *["sbatch", "--parsable", *(sbatch_options or [f"--nodes={len(NODES)}"])],
            *[SCRIPT, "--cufault", CUFAULT, "--out", out, *arguments],
        )

    def field(self, name):
        return self.cluster.command(
            "squeue", "--noheader", "--states=all", f"--jobs={self.id}", f"--Format={name}:"
        )

    def wait(self):
        """Returns the exit code. A job that Slurm had to end has none, and fails the test."""
        self.cluster.wait_until(lambda: self.field("State") in FINAL_STATES, "the job has ended")
        assert self.field("State") in ("COMPLETED", "FAILED"), self.console
        print(self.console)  # pytest shows it if the test fails.
        return os.waitstatus_to_exitcode(int(self.field("exit_code")))

    @property
    def console(self):
        return Path(self.field("WorkDir"), f"cufault-{self.id}.out").read_text()

    def log(self, node):
        return (self.out / "logs" / f"{node}.log").read_text()

    def record(self, name):
        return json.loads((self.out / f"{name}.json").read_text())

    def cases_passed(self, name):
        return {each["case"] for each in self.record(name)["results"] if each["verdict"] == "pass"}
