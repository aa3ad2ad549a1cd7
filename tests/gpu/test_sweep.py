"""sweep over the real driver."""

import json
import sys
from pathlib import Path

import pytest
from programs import PACKAGE, SOURCE, SUITES, environment, execute

USER = SUITES / "runtime_user"

TRAINING = """import os, time, torch
start = time.time()
state = torch.load("state.pt") if os.path.exists("state.pt") else torch.ones(1000)
torch.save((2 * state.cuda()).cpu(), "state.pt")
print(f"{time.time() - start} s")"""


@pytest.fixture
def sweep(cufault):
    def run(*words):
        done = execute(cufault, "sweep", "--json=-", *words, env=environment())
        if done.returncode == 4:
            pytest.exit(f"Nothing more may run on this GPU:\n{done.stderr}", returncode=4)
        assert done.stdout, done.stderr
        print(done.stderr)
        return done.returncode, json.loads(done.stdout)["sites"]

    return run


def classes(sites):
    return [site["class"] for site in sites]


@pytest.mark.parametrize("flags", [(), ("--refuse=launch,copy",)])
def test_each_planted_bug_is_found_at_its_line_and_none_in_the_fixed_version(sweep, flags):
    lines = (SOURCE / "examples/sweep/unchecked.cu").read_text().splitlines()
    bugs = {number for number, line in enumerate(lines, 1) if "// Bug" in line}
    code, sites = sweep(*flags, "--", PACKAGE / "unchecked")
    assert (code, {site["source"]["line"] for site in sites if site["failed"]}) == (1, bugs)
    code, sites = sweep(*flags, "--", PACKAGE / "checked")
    assert (code, set(classes(sites))) == (0, {"recovered", "reported"})


def test_a_loop_of_a_million_launches_is_one_site(sweep):
    _, sites = sweep("--calls=launch", "-j2", "--", USER, "million_launches")
    assert classes(sites) == ["reported"]


def test_a_hang_on_the_host_does_not_stop_the_sweep(sweep):
    code, sites = sweep("--calls=sync", "--timeout=5", "-j2", "--", USER, "polling")
    assert (code, classes(sites)) == (1, ["hung", "ignored"])


def test_an_unchecked_allocation_whose_kernel_faults_is_ignored(sweep):
    code, (site,) = sweep("--calls=alloc", "--", USER, "unchecked_allocation")
    assert (code, site["class"]) == (1, "ignored")
    assert site["reason"].endswith("cudaErrorIllegalAddress")


def test_an_asynchronous_copy_to_pinned_memory_is_read_once_it_has_arrived(sweep):
    code, (site,) = sweep("--calls=launch", "--refuse=launch", "--", USER, "prints_only_a_time")
    assert (code, site["class"]) == (1, "ignored")
    assert site["reason"].endswith("copied different bytes to the host")


def test_a_pytorch_checkpoint_advances_by_one_run(sweep):
    torch = pytest.importorskip("torch")
    script = (sys.executable, "-c", TRAINING)
    assert execute(*script, env=environment()).returncode == 0
    code, sites = sweep("--calls=alloc", "--", *script)
    assert (code, "recovered" in classes(sites)) == (0, True)
    assert set(torch.load("state.pt").tolist()) == {4.0}
    assert [path.name for path in Path().iterdir()] == ["state.pt"]


def test_a_solver_over_cublas_and_cusparse_reports_each_failed_copy(sweep):
    pytest.importorskip("cupy")
    solver = (sys.executable, SOURCE / "tests/suites/conjugate_gradient.py")
    # This also fills CuPy's cache of kernels, which each run would otherwise compile.
    assert execute(*solver, env=environment()).stdout == "solution=0.500000\n"
    _, sites = sweep("--calls=copy", "--timeout=30", "--", *solver)
    print("Needed a real fault:", [site["source"] for site in sites if site["code"] == 700])
    assert any("libcublas" in (frame["module"] or "") for site in sites for frame in site["stack"])
    assert set(classes(sites)) == {"reported"}
