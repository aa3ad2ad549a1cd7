"""The shell scripts in the Kubernetes manifests, run here as their containers would run them."""

import os

import pytest
from programs import environment, execute


@pytest.fixture
def container(prefix, shell_blocks):
    def run(manifest, *arguments, **variables):
        (script,) = shell_blocks(f"kubernetes/{manifest}")
        path = f"{prefix}/bin:{os.environ['PATH']}"
        env = environment(PATH=path, CUDA_VISIBLE_DEVICES="0,1", ROUND="round", **variables)
        return execute("sh", "-euc", script, "sh", *arguments, env=env)

    return run


def test_healthy_nodes_pass(container, problems, tmp_path):
    for node in ("n1", "n2"):
        assert container("node-job.yaml", CUFAULT_NODE=node).returncode == 0

    assert container("fleet-job.yaml", NODES="n1 2,n2 2,").returncode == 0
    assert problems(tmp_path / "round") == {"n1": set(), "n2": set()}
    assert len(list(tmp_path.glob("round/*-gpu[01].json"))) == 8


def test_a_finding_is_left_for_the_verdict(container, nodes, problems, tmp_path):
    nodes.script("n1", case="differs", driver="580.1.2")
    assert container("node-job.yaml", CUFAULT_NODE="n1").returncode == 0

    assert container("fleet-job.yaml", "--expect-driver", "595.3.4", NODES="n1 2,").returncode == 1
    assert problems(tmp_path / "round") == {"n1": {"failed", "wrong_driver"}}


def test_a_node_that_does_half_its_work_is_missing(container, problems, tmp_path):
    (tmp_path / "benchmarks-n2").unlink()
    assert container("node-job.yaml", CUFAULT_NODE="n1").returncode == 0
    assert container("node-job.yaml", CUFAULT_NODE="n2").returncode != 0

    assert container("fleet-job.yaml", NODES="n1 2,n2 2,").returncode == 1
    assert problems(tmp_path / "round") == {"n1": set(), "n2": {"missing_node"}}
    assert (tmp_path / "round/unfinished/n2/run-n2-gpu0.json").exists()
