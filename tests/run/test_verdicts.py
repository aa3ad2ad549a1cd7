"""Verdicts, and what a failure tells its reader, from real children that need no GPU."""

import re
from pathlib import Path

import pytest
from building import ALLOWED
from programs import SOURCE, SUITES, execute, families, run_suite, without_gpu


def rows(console):
    return dict(re.findall(r"^    (\w+(?: log)?) +(.*)$", console, re.MULTILINE))


@pytest.mark.parametrize("jobs", [1, 8])
def test_each_case_gets_its_verdict(jobs):
    done = run_suite("host_cases", "--repeat", 2, "-j", jobs)
    assert {"pass", "missed", "flaky", "unconfirmed"} <= set(done.verdicts.values())
    assert done.verdicts == families(done.verdicts)
    assert list(done.verdicts) == sorted(done.verdicts)
    assert done.exit_code == 1


def test_detected_is_apart_from_the_verdict():
    results = run_suite("host_cases", "pass", "wrong_error").results
    assert results["wrong_error/status"]["detected"]
    assert results["pass/exception"]["detected"]
    assert not results["pass/result"]["detected"]
    assert not results["pass/evidence"]["detected"]


def test_a_failure_says_all_that_is_needed_to_look_into_it():
    shown = rows(run_suite("host_cases", "wrong_error/status").console)
    assert shown["expected"] == "status 7 at call, not sticky"
    assert shown["observed"] == "status 8 at call 'library', not sticky"
    assert shown["output"] == "the case's own words"
    assert shown["driver log"] == "[CUDA][E] the driver's own words"
    file, line = shown["source"].split(":")
    assert "wrong_error/status" in (SOURCE / file).read_text().splitlines()[int(line) - 1]


def test_the_rerun_command_repeats_the_failure():
    done = run_suite("host_cases", "wrong_*", "--detector", "blocking")
    again = execute("sh", "-c", done.results["wrong_error/status"]["rerun"])
    assert again.returncode == 1
    assert "wrong_error/status [blocking]" in again.stdout
    assert "0 passed, 1 failed" in again.stdout


def test_the_rerun_command_of_a_suite_by_itself_stays_strict():
    done = execute(SUITES / "host_cases", "wrong_error/status", "--strict", env=without_gpu())
    assert rows(done.stdout)["rerun"].endswith("wrong_error/status --strict")


def test_the_child_command_gives_a_debugger_the_same_environment():
    inherited = without_gpu(CUDA_LAUNCH_BLOCKING="1")
    done = run_suite("host_cases", "pass/environment", env=inherited)
    fault = done.results["pass/environment"]["attempts"][0]["fault"]
    again = execute("sh", "-c", fault["command"], env=inherited)
    assert again.stdout.strip() == fault["output"]
    assert "state=failed" in again.stderr


def test_inherited_settings_are_neutralised_or_recorded():
    inherited = without_gpu(CUDA_LAUNCH_BLOCKING="1", CUDA_SOMETHING_NEW="x")
    done = run_suite("host_cases", "pass/environment", "--detector", "all", env=inherited)
    plain, blocking = (result["attempts"][0] for result in done.record["results"][:2])
    assert "CUDA_LAUNCH_BLOCKING" not in plain["fault"]["output"]
    assert "CUDA_LAUNCH_BLOCKING=1" in blocking["fault"]["output"]
    assert "CUDA_SOMETHING_NEW=x" in plain["fault"]["output"]
    recorded = done.record["environment"]
    assert recorded["neutralised_settings"]["CUDA_LAUNCH_BLOCKING"] == "1"
    assert recorded["cuda_settings"]["CUDA_SOMETHING_NEW"] == "<redacted>"
    assert "note: CUDA_LAUNCH_BLOCKING=1" in done.console


def test_only_the_fault_gets_the_faulty_environment():
    done = run_suite("host_cases", "pass/environment")
    (attempt,) = done.results["pass/environment"]["attempts"]
    assert "CUDA_FOR_FAULT=it's" in attempt["fault"]["output"]
    assert "CUDA_FOR_FAULT" not in attempt["control"]["output"]
    assert "CUDA_FOR_BOTH=a b" in attempt["control"]["output"]
    assert "CUFAULT_CHANNEL" not in attempt["fault"]["output"]


def test_a_suite_by_itself_gives_the_same_verdicts():
    done = execute(SUITES / "host_cases", "--allow-no-gpu", "pass", "wrong_*", "missed", "c*", "s*")
    verdicts = {case: verdict for verdict, case in re.findall(r"(?m)^(\w+)  (\S+)", done.stdout)}
    assert len(verdicts) == 15
    assert verdicts == families(verdicts)
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("case", "allow", "exit_code"),
    [
        ("pass/status", "0", 0),
        ("wrong_error/status", "1", 1),
        ("skip/needs_gpu", "0", 3),
        ("skip/needs_gpu", "1", 77),
        ("skip/by_itself", "1", 77),
        ("pass", "1", 3),
    ],
)
def test_ctest_exit_codes(case, allow, exit_code):
    env = without_gpu(CUFAULT_ALLOW_NO_GPU=allow)
    assert execute(SUITES / "host_cases", "--ctest", case, env=env).returncode == exit_code


def test_a_suite_by_itself_fails_if_nothing_passed():
    done = execute(SUITES / "host_cases", "--allow-no-gpu", "unconfirmed")
    assert done.returncode == 3
    assert "Nothing passed" in done.stdout


def test_ctest_fails_if_nothing_passed():
    Path("suite").mkdir()
    Path("CTestTestfile.cmake").write_text("subdirs(suite)\n")
    Path("suite/CTestTestfile.cmake").write_text(
        f'include("{SOURCE}/cmake/cufault-discover.cmake")\n'
        f'cufault_discover_cases("{SUITES}/host_cases")\n'
    )

    env = ALLOWED | {"TMPDIR": str(Path.cwd())}

    def succeeds(cases, *flags):
        return execute("ctest", "-R", cases, *flags, env=env).returncode == 0

    assert succeeds("unconfirmed/|pass/status", "-j2", "--repeat", "until-fail:2")
    assert not list(Path().glob("*.log"))
    assert not succeeds("unconfirmed/"), "the earlier run's pass must not count"
    assert not succeeds("skip/by_itself", "--repeat", "until-pass:2")
    assert succeeds("skip/needs_gpu"), "having no GPU was allowed"
