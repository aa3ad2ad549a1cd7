"""What `doctor` says of a real driver. Nothing here makes a context."""

import json
import os
import re
from pathlib import Path

import pytest
from programs import environment, execute


@pytest.fixture
def doctor(cufault):
    def run_doctor(**variables):
        done = execute(cufault, "doctor", "--json", "-", env=environment(**variables))
        assert done.stdout, done.stderr
        print(done.stderr)
        return json.loads(done.stdout)

    return run_doctor


@pytest.fixture
def stubs(cufault):
    """A library that answers as the toolkit's stub does."""
    return cufault.parents[1] / "libexec/cufault/drivers/stub"


def checks(report, topic):
    return [check for check in report["checks"] if check["topic"] == topic]


def path_of(*folders):
    return ":".join(str(folder) for folder in folders if folder)


def smi(*arguments):
    return execute("nvidia-smi", *arguments, env=environment()).stdout


def test_it_agrees_with_nvidia_smi(doctor):
    report = doctor()
    assert (report["exit_code"], report["driver"]["state"]) == (0, "ready")
    assert len(report["peers"]) == len(report["gpus"]) * (len(report["gpus"]) - 1)
    for gpu in report["gpus"]:
        query = "--query-gpu=name,compute_cap,uuid,driver_version,memory.total,mig.mode.current"
        said = smi(query, "--format=csv,noheader,nounits", f"--id={gpu['pci']}")
        name, capability, uuid, driver, mebibytes, mig = said.strip().split(", ")
        assert (gpu["compute_capability"], report["driver"]["kernel_module"]) == (
            capability,
            driver,
        )
        if mig == "Enabled":
            assert "on" in {check["kind"] for check in checks(report, "mig")}
            continue
        assert (gpu["name"], gpu["uuid"]) == (name, uuid)
        assert 0.9 < gpu["memory"] / (int(mebibytes) << 20) <= 1  # The driver reserves some.
    if "Enabled" not in smi("--query-gpu=mig.mode.current", "--format=csv,noheader"):
        assert [check["kind"] for check in checks(report, "mig")] == ["off"]
    assert report["driver"]["driver_api"] == re.search(r"CUDA.* Version *: ([\d.]+)", smi())[1]
    assert checks(report, "driver")[0]["kind"] in {"matched", "forward_compatible"}


def test_a_stub_first_on_the_path_is_a_problem_and_the_remedy_fixes_it(doctor, stubs):
    real = doctor()["driver"]["libcuda_path"]
    path = path_of(stubs, os.environ.get("LD_LIBRARY_PATH"))
    report = doctor(LD_LIBRARY_PATH=path)
    (check,) = checks(report, "libcuda")
    assert (report["exit_code"], check["status"], check["kind"]) == (1, "problem", "stub")
    assert real in check["remedy"]
    assert "nvidia-smi lists" in checks(report, "gpu")[0]["text"]

    script = "\n".join([*check["commands"], 'printf %s "$LD_LIBRARY_PATH"'])
    fixed = execute("sh", "-c", script, env=environment(LD_LIBRARY_PATH=path)).stdout
    assert doctor(LD_LIBRARY_PATH=fixed)["exit_code"] == 0


def test_a_stub_behind_the_real_library_is_no_problem(doctor, stubs):
    Path("libcuda.so.1").symlink_to(doctor()["driver"]["libcuda_path"])
    report = doctor(LD_LIBRARY_PATH=path_of(Path.cwd(), os.environ.get("LD_LIBRARY_PATH"), stubs))
    assert (report["exit_code"], checks(report, "libcuda")[0]["status"]) == (0, "ok")


def test_hidden_gpus_are_told_from_absent_ones(doctor):
    report = doctor(CUDA_VISIBLE_DEVICES="")
    assert (report["exit_code"], checks(report, "gpu")[0]["kind"]) == (3, "hidden")


def test_the_driver_stops_at_an_entry_that_names_no_gpu(doctor):
    report = doctor(CUDA_VISIBLE_DEVICES="0,99")
    assert (report["exit_code"], checks(report, "gpu")[-1]["kind"]) == (1, "list_cut_short")


def test_a_repeated_entry_is_named(doctor):
    report = doctor(CUDA_VISIBLE_DEVICES="0,0")
    assert (report["exit_code"], checks(report, "driver")[0]["kind"]) == (1, "bad_device_list")


def test_the_driver_starts_when_the_probe_goes_round_mps(doctor):
    Path("control").touch()
    report = doctor(CUDA_MPS_PIPE_DIRECTORY=str(Path.cwd()))
    assert (report["exit_code"], report["driver"]["state"]) == (0, "ready")
