"""What a run does about a GPU that is shared, unhealthy or unlike ours, as a script fakes it."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from processes import wait_until
from programs import CUFAULT, environment, execute, run
from records import ask, save

ONE_GPU = environment(CUDA_VISIBLE_DEVICES="0")


def requests():
    return Path("fake_suite.log").read_text().splitlines()


def test_a_healthy_run_examines_the_gpu_once(fake_suite):
    done = run("--suite", fake_suite({"a": "faults"}), env=ONE_GPU)
    assert (done.exit_code, done.verdicts) == (0, {"a": "pass"})
    assert requests() == ["list", "health", "fault a", "control a"]


def test_after_a_crash_a_fresh_process_checks_the_gpu(fake_suite):
    done = run("--suite", fake_suite({"a": "crashes", "b": "faults"}), "-j1", env=ONE_GPU)
    assert (done.exit_code, done.verdicts) == (1, {"a": "crash", "b": "pass"})
    assert requests()[2:5] == ["fault a", "health", "fault b"]


@pytest.mark.parametrize("afterwards", [{"error": 46}, {"error": 100}, {"miscomputed": 1}])
def test_a_gpu_that_no_longer_computes_stops_the_run(fake_suite, afterwards):
    suite = fake_suite({"a": "crashes", "b": "faults"}, gpu_afterwards=afterwards)
    done = run("--suite", suite, "-j1", "--allow-no-gpu", env=ONE_GPU)
    assert (done.exit_code, done.verdicts, done.record["complete"]) == (4, {"a": "crash"}, False)
    assert "after a the GPU no longer computes" in done.console


def test_no_process_starts_while_the_gpu_is_being_checked(fake_suite):
    cases = {"a": "crashes", "b": "outlasts_a_crash", "c": "faults"}
    suite = fake_suite(cases, gpu_afterwards={"error": 46}, check_seconds=1)
    assert run("--suite", suite, "-j2", env=ONE_GPU).exit_code == 4
    assert not {"control b", "fault c"} & set(requests())


def test_an_interrupt_during_the_check_keeps_the_crash(fake_suite):
    suite = fake_suite({"a": "crashes"}, check_seconds=60)
    command = [CUFAULT, "run", "--suite", suite, "--json", "-"]
    with subprocess.Popen(command, env=ONE_GPU, stdout=subprocess.PIPE) as cufault:
        wait_until(
            lambda: Path("fake_suite.log").exists() and requests().count("health") == 2, "it checks"
        )
        cufault.terminate()
        assert json.load(cufault.stdout)["results"][0]["verdict"] == "crash"


def test_nothing_touches_the_gpu_after_a_hang(fake_suite):
    suite = fake_suite({"a": "hangs", "b": "faults"})
    done = run("--suite", suite, "-j1", "--timeout", 2, env=ONE_GPU)
    assert (done.exit_code, done.verdicts) == (4, {"a": "timeout"})
    assert requests()[-1] == "fault a"


def test_under_mps_no_xid_case_starts(fake_suite):
    done = run("--suite", fake_suite({"a": "faults"}, gpu={"mps": 1}), env=ONE_GPU)
    assert (done.exit_code, done.verdicts) == (3, {"a": "skip"})
    assert "MPS" in done.results["a"]["reason"]
    assert requests() == ["list", "health"]


def test_max_risk_quiet_starts_no_xid_case(fake_suite):
    done = run("--suite", fake_suite({"a": "faults"}), "--max-risk", "quiet", env=ONE_GPU)
    assert done.verdicts == {"a": "skip"}
    assert requests() == ["list", "health"]


def test_exclusive_process_mode_forces_one_job(fake_suite):
    done = run("--suite", fake_suite({"a": "faults"}, gpu={"exclusive": 1}), "-j8", env=ONE_GPU)
    assert done.record["options"]["jobs"] == 1
    assert "exclusive-process" in done.console


@pytest.mark.parametrize(
    ("capability", "flags", "verdict", "exit_code"),
    [(90, [], "wrong_error", 1), (75, [], "unconfirmed", 0), (75, ["--strict"], "unconfirmed", 1)],
)
def test_an_observed_expectation_binds_only_where_it_was_seen(
    fake_suite, capability, flags, verdict, exit_code
):
    suite = fake_suite({"a": "differs", "b": "faults"}, gpu={"capability": capability})
    done = run("--suite", suite, *flags, env=ONE_GPU)
    assert (done.exit_code, done.verdicts) == (exit_code, {"a": verdict, "b": "pass"})
    assert "cudaErrorMisalignedAddress" in done.console


def test_an_error_that_never_comes_is_missed_on_another_gpu_too(fake_suite):
    suite = fake_suite({"a": "silent", "b": "faults"}, gpu={"capability": 80})
    done = run("--suite", suite, env=ONE_GPU)
    assert (done.exit_code, done.verdicts) == (1, {"a": "missed", "b": "pass"})


def test_a_run_in_which_nothing_passed_is_not_green_anywhere(fake_suite):
    suite = fake_suite({"a": "differs", "b": "differs"}, gpu={"capability": 80})
    done = run("--suite", suite, "--junit", "junit.xml", env=ONE_GPU)
    assert (done.exit_code, set(done.verdicts.values())) == (3, {"unconfirmed"})
    assert "Nothing passed" in ElementTree.parse("junit.xml").find(".//error").get("message")
    assert ask("fleet", save("run.json", done.record)).exit_code != 0


def test_a_driver_too_old_for_any_suite_stops_the_run(fake_suite):
    new = fake_suite({"b": "faults"}, name="new", gpu={"error": 35, "driver_version": 12040})
    done = run(
        "--suite", fake_suite({"a": "faults"}), "--suite", new, "--allow-no-gpu", env=ONE_GPU
    )
    assert (done.exit_code, done.verdicts) == (4, {})
    assert "up to 12.4" in done.console
    assert "runtime 13.0" in done.console


def test_device_chooses_among_the_visible_gpus(fake_suite):
    both = environment(CUDA_VISIBLE_DEVICES="0,1")
    suite = fake_suite({"a": "faults"})
    result = run("--suite", suite, "--device", 1, env=both).results["a"]
    assert result["attempts"][0]["fault"]["output"] == "visible: 1"
    assert result["rerun"].endswith("--device 1")

    refused = execute(CUFAULT, "run", "--suite", suite, "--device", 2, env=both)
    assert refused.returncode == 2
    assert "--device 2 is not a visible GPU (2 visible" in refused.stderr


def test_a_uuid_cannot_reach_a_gpu_outside_the_allocation(fake_suite):
    suite = fake_suite({"a": "faults"})
    assert run("--suite", suite, "--device", "GPU-0", env=ONE_GPU).verdicts == {"a": "pass"}
    assert (
        execute(CUFAULT, "run", "--suite", suite, "--device", "GPU-1", env=ONE_GPU).returncode == 2
    )
