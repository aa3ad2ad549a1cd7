"""examples/slurm/fleet.sbatch on a real Slurm cluster, whose GPUs are fake."""

import getpass
import json
import shutil
import time

import pytest
from catalogue import DRIVERS
from slurm_cluster import NODES
from slurm_job import Job

NO_PROBLEMS = {node: set() for node in NODES}


@pytest.fixture
def submit(cluster, nodes, tmp_path):
    def start(*arguments, out="the records", sbatch=()):
        suites = ["--run-arg", f"--suite={nodes.cases}", "--bench-suite", nodes.benchmarks]
        return Job(cluster, tmp_path / out, [*suites, *arguments], sbatch)

    return start


def test_a_healthy_fleet_passes_with_every_gpu_tested(submit, problems):
    job = submit()

    assert job.wait() == 0
    assert problems(job.out) == NO_PROBLEMS
    assert (job.out / "nodes.txt").read_text() == "n1 2\nn2 2\nn3 2\n"
    assert {path.stem for path in job.out.glob("*-gpu*.json")} == {
        f"{kind}-{node}-gpu{gpu}" for kind in ("run", "bench") for node in NODES for gpu in (0, 1)
    }
    assert job.cases_passed("run-n2-gpu1") == {"quiet/steady", "quiet/varying"}
    assert job.record("fleet")["headline"] in job.console
    assert all("quiet/steady" in job.log(node) for node in NODES)
    assert "quiet/steady" not in job.console


def test_a_node_that_differs_is_named_as_odd(submit, nodes, problems):
    nodes.script("n2", case="differs")
    job = submit()

    assert job.wait() == 1
    assert problems(job.out) == NO_PROBLEMS | {"n2": {"odd", "failed"}}
    assert "n2" in job.console


def test_a_killed_node_is_missing_and_the_others_are_judged(submit, cluster, nodes, problems):
    nodes.script("n3", case="hangs")
    job = submit("--run-arg=--timeout=600")
    cluster.wait_until(lambda: nodes.has_started_a_case("n3"), "n3 is in the middle of its run")
    cluster.kill("n3")
    # What slurmctld does by itself after SlurmdTimeout, five minutes by default.
    cluster.command("scontrol", "update", "NodeName=n3", "State=DOWN", "Reason=killed")

    assert job.wait() == 1
    assert problems(job.out) == NO_PROBLEMS | {"n3": {"missing_node"}}
    assert job.record("fleet")["summary"]["gpus"] == 4
    assert "n3" in job.console


def test_a_node_that_hangs_after_half_its_work_is_incomplete(submit, nodes, problems):
    nodes.script("n1", benchmark="hangs")
    job = submit("--node-timeout", "25")

    assert job.wait() == 1
    assert problems(job.out) == NO_PROBLEMS | {"n1": {"incomplete", "missing_record"}}
    assert job.record("unfinished/n1/run-n1-gpu1")["complete"]
    assert "timeout: sending signal TERM" in job.log("n1")


def test_a_baseline_shows_a_change_that_all_share_and_a_node_left_behind(
    submit, cluster, nodes, problems
):
    nodes.script(*NODES, driver="580.1.2")
    before = submit(out="before")
    assert before.wait() == 0
    # A record that is not newer than its baseline, to the second, is stale.
    ended = int(time.time())
    cluster.wait_until(lambda: int(time.time()) > ended, "the next second has begun")

    slower = {"off": [9000, 9010]}
    nodes.script("n1", "n2", benchmark=slower, driver="595.3.4")
    nodes.script("n3", benchmark=slower, driver="580.1.2")
    after = submit("--baseline", before.out, "--expect-driver=595.3.4", out="after")

    assert after.wait() == 1
    assert problems(after.out) == {
        "n1": {"changed"},
        "n2": {"changed"},
        "n3": {"changed", "wrong_driver"},
    }
    (shared,) = after.record("fleet")["changes"]
    assert (shared["change"]["kind"], shared["gpus"]) == ("slower", 6)


def test_the_nodes_file_adds_to_the_allocation(submit, problems, tmp_path):
    (tmp_path / "all nodes").write_text("# rack 1\nn1 3\nn2  # as Slurm says\nn9\n")
    job = submit("--nodes", "all nodes")

    assert job.wait() == 1
    assert (job.out / "nodes.txt").read_text() == "n1 3\nn2 2\nn3 2\nn9\n"
    assert problems(job.out) == NO_PROBLEMS | {"n1": {"missing_gpu"}, "n9": {"missing_node"}}


def test_a_drained_canary_is_tested_inside_a_reservation(submit, cluster, tmp_path):
    cluster.command("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=upgrade")
    cluster.command(
        *["scontrol", "create", "reservation", "ReservationName=canary", "Nodes=n2"],
        *[f"Users={getpass.getuser()}", "StartTime=now", "Duration=120", "Flags=MAINT,IGNORE_JOBS"],
    )
    cluster.command("scontrol", "update", "NodeName=n2", "State=RESUME")
    job = submit(
        *["--max-risk", "xid", "--json", "verdict.json"],
        sbatch=["--reservation=canary", "--nodelist=n2", "--export=NONE", "--gpus=1"],
    )

    assert job.wait() == 0
    assert "xid/steady" in job.cases_passed("run-n2-gpu1")
    verdict = json.loads((tmp_path / "verdict.json").read_text())
    assert [(node["name"], len(node["gpus"])) for node in verdict["nodes"]] == [("n2", 2)]


def test_a_step_does_not_inherit_the_jobs_gpu_options(submit, cluster, program):
    # From Slurm 26.05 on, srun exits if this variable comes with --gres.
    check = '[[ -z $SLURM_GPUS_PER_NODE ]] || exit 1\nexec "$REAL_SRUN" "$@"'
    cluster.environment["REAL_SRUN"] = shutil.which("srun")
    cluster.environment["PATH"] = f"{program('srun', check).parent}:{cluster.environment['PATH']}"
    job = submit(sbatch=["--nodes=1", "--gpus-per-node=1"])

    assert job.wait() == 0
    assert job.record("fleet")["summary"]["gpus"] == 2


def test_the_shipped_suites_name_nodes_whose_driver_is_broken(cluster, problems, tmp_path):
    job = Job(cluster, tmp_path / "out", ["--driver-dir", DRIVERS / "stub"])

    assert job.wait() == 1
    assert problems(job.out) == {node: {"missing_gpu"} for node in NODES}
    assert "the toolkit's stub" in job.console


def test_nodes_that_cannot_run_the_benchmark_do_not_pass(submit, problems):
    job = submit("--bench-suite", "./absent")

    assert job.wait() != 0
    assert problems(job.out) == {node: {"incomplete"} for node in NODES}
    assert "absent" in job.log("n1")


def test_earlier_records_are_neither_judged_nor_lost(submit, tmp_path):
    earlier = tmp_path / "used/run-n1-gpu0.json"
    earlier.parent.mkdir()
    earlier.write_text("earlier")
    job = submit(out="used")

    assert job.wait() == 2
    assert "is not empty" in job.console
    assert list(job.out.iterdir()) == [earlier]
    assert earlier.read_text() == "earlier"


MISTAKES = [
    (["--expect-drivers", "595"], "--expect-drivers"),
    (["--baseline", "absent"], "absent"),
    (["--nodes", "absent"], "cannot read 'absent'"),
    (["--cufault", "absent"], "cannot run 'absent'"),
    (["--node-timeout", "20m"], "takes seconds"),
    (["--node-timeout", "1800"], "would outlast the job"),
    (["--max-risk"], "--max-risk needs a value"),
]


def test_a_mistake_is_rejected_before_any_node_starts(submit):
    # The jobs share a cluster and its nodes, since starting one takes longer than they do.
    jobs = [(submit(*arguments, sbatch=["--nodes=1"]), text) for arguments, text in MISTAKES]

    for job, text in jobs:
        assert job.wait() == 2
        assert text in job.console
        assert not job.out.exists()
