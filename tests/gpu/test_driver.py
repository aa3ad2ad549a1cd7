"""What a record says of a real driver, and what `diff` and `fleet` make of real runs."""

import json
import os
from pathlib import Path

import pytest
from programs import SUITES, bench, environment, execute, run

FAULT = "memory/null_write"


def test_the_fingerprint_agrees_with_nvidia_smi(run_on_gpu):
    facts = run_on_gpu("launch/empty_grid").record["environment"]
    query = ("--query-gpu=uuid,driver_version,ecc.mode.current", "--format=csv,noheader")
    said = execute("nvidia-smi", *query, f"--id={facts['pci']}", env=environment()).stdout
    uuid, driver, ecc = said.strip().split(", ")
    assert facts["mig"] or facts["uuid"] == uuid
    assert (facts["driver"], facts["kernel_module"]) == (driver, driver)
    assert facts["ecc"] == (ecc == "Enabled")
    assert Path(facts["libcuda_path"]).is_file()


def test_a_fault_leaves_an_xid_and_the_quiet_cases_leave_none(run_on_gpu):
    xids = run_on_gpu(FAULT).record["xids"]
    if xids["source"] == "unknown":
        pytest.skip("this machine lets no Xid be seen")
    assert xids["seen"]
    quiet = run_on_gpu("--max-risk", "quiet")
    assert (quiet.exit_code, quiet.record["xids"]["seen"]) == (0, [])


def test_the_kernel_log_stands_in_for_nvml(cufault):
    path = os.pathsep.join([str(SUITES / "nvml"), os.environ.get("LD_LIBRARY_PATH", "/lib")])
    xids = run(FAULT, program=cufault, env=environment(LD_LIBRARY_PATH=path)).record["xids"]
    if xids["source"] == "unknown":
        pytest.skip("the kernel log cannot be read")
    assert xids["source"] == "kernel_log"
    assert {each["expected"] for each in xids["seen"]} == {True}


def test_the_installed_driver_is_its_own_candidate(run_on_gpu):
    library = run_on_gpu("launch/empty_grid").record["environment"]["libcuda_path"]
    Path("libcuda.so.1").symlink_to(library)
    done = run_on_gpu("launch/empty_grid", "--driver-dir", ".")
    assert (done.exit_code, done.record["environment"]["libcuda_path"]) == (0, library)


def test_the_platform_benchmarks_check_and_time_their_work(cufault):
    done = bench(
        "--suite", "platform", "--samples", 8, "--processes", 2, program=cufault, env=environment()
    )
    assert (done.exit_code, set(done.statuses.values())) == (0, {"measured"}), done.console


def test_every_gpu_is_the_same_as_itself(cufault):
    for folder in ("before", "after"):
        Path(folder).mkdir()
        command = ("run", "copies", "--device", "all", "--max-risk", "quiet", "--json", folder)
        assert execute(cufault, *command, env=environment()).returncode == 0
    done = execute(cufault, "fleet", "after", "--baseline", "before", "--json", "-")
    assert (json.loads(done.stdout)["verdict"], done.returncode) == ("ok", 0), done.stderr
