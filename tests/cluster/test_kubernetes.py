"""fleet.sh against a fake kubectl, and the manifests' scripts as their containers run them."""

import os
from pathlib import Path

import pytest
from programs import SOURCE, environment, execute


@pytest.fixture
def container(prefix, program, shell_blocks):
    program("nvidia-smi", "echo 'GPU 0: H100 (UUID: GPU-0)'")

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


def test_a_node_that_does_half_its_work_is_incomplete(container, problems, tmp_path):
    (tmp_path / "benchmarks-n2").unlink()
    assert container("node-job.yaml", CUFAULT_NODE="n1").returncode == 0
    assert container("node-job.yaml", CUFAULT_NODE="n2").returncode != 0

    assert container("fleet-job.yaml", NODES="n1 2,n2 2,").returncode == 1
    assert problems(tmp_path / "round") == {"n1": set(), "n2": {"incomplete", "missing_record"}}
    assert (tmp_path / "round/unfinished/n2/run-n2-gpu0.json").exists()


def test_the_container_finds_gkes_driver_and_lists_mig_instances(container, program):
    program("cufault", 'echo "$LD_LIBRARY_PATH $CUDA_VISIBLE_DEVICES"')
    program(
        "nvidia-smi",
        """\
        echo 'GPU 0: NVIDIA H100 (UUID: GPU-0)'
        echo '  MIG 3g.40gb     Device  0: (UUID: MIG-a-1)'
        echo '  MIG 1g.10gb     Device  1: (UUID: MIG-b-2)'
        """,
    )
    done = container("node-job.yaml", CUFAULT_NODE="n1", LD_LIBRARY_PATH="/image")
    assert done.stdout == "/image:/usr/local/nvidia/lib64 MIG-a-1,MIG-b-2\n"


@pytest.fixture
def created_jobs(program):
    """Runs fleet.sh on nodes given as its template prints them, and returns the manifests."""
    kubectl = program(
        "kubectl",
        """\
        case "$1 $2" in
          "get nodes") cat nodes ;;
          "get runtimeclass") printf %s "$CLUSTER_RUNTIME_CLASS" ;;
          "get jobs") echo job Complete ;;
          "get pods") echo 0 ;;
          create*) cat >>jobs ;;
        esac
        """,
    )

    def run(nodes, **variables):
        Path("nodes").write_text(nodes)
        env = environment(PATH=f"{kubectl.parent}:{os.environ['PATH']}", **variables)
        done = execute(SOURCE / "examples/kubernetes/fleet.sh", "image", "gpu=true", env=env)
        assert done.returncode == 0, done.stderr
        return Path("jobs").read_text()

    return run


def node(name, resources, label="zone a"):
    lines = [f"label {label}", "capacity cpu 64"]
    lines += [f"capacity nvidia.com/{key} {total}" for key, (total, _) in resources.items()]
    lines += [f"allocatable nvidia.com/{key} {healthy}" for key, (_, healthy) in resources.items()]
    return "\n".join([*lines, f"node {name}\n"])


def test_each_node_must_report_its_gpus_or_mig_instances_and_not_their_replicas(created_jobs):
    replicas = "nvidia.com/gpu.replicas 4"
    jobs = created_jobs(
        node("sliced", {"gpu": (8, 8)}, replicas)
        + node("renamed", {"gpu": (0, 0), "gpu.shared": (12, 12)}, replicas)
        + node("unhealthy", {"gpu": (8, 7)})
        + node("mig", {"mig-1g.10gb": (4, 4), "mig-3g.40gb": (1, 1)})
        + node("bare", {})
    )
    assert 'value: "sliced 2,renamed 3,unhealthy 8,mig 5,bare ,"' in jobs
    assert [line.split(": ", 1)[1] for line in jobs.splitlines() if "limits:" in line] == [
        "{nvidia.com/gpu: 8, }",
        "{nvidia.com/gpu.shared: 12, }",
        "{nvidia.com/gpu: 7, }",
        "{nvidia.com/mig-1g.10gb: 4, nvidia.com/mig-3g.40gb: 1, }",
        "{}",
    ]


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({}, "null"),
        ({"CLUSTER_RUNTIME_CLASS": "nvidia"}, "nvidia"),
        ({"CLUSTER_RUNTIME_CLASS": "nvidia", "RUNTIME_CLASS": "other"}, "other"),
    ],
)
def test_pods_use_nvidias_runtime_class_if_the_cluster_has_it(created_jobs, variables, name):
    assert f"runtimeClassName: {name}\n" in created_jobs(node("n1", {"gpu": (1, 1)}), **variables)
