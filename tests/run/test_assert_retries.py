"""A device assert that comes back as cudaErrorLaunchFailure."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from programs import environment, run
from records import ask, diff, save
from schemas import validate

ASSERT, LAUNCH_FAILURE, ILLEGAL_ADDRESS = 710, 719, 700


@pytest.fixture
def run_with_codes(fake_suite):
    """Runs a case that expects an assert, and whose runs give these codes in a cycle."""

    def run_it(codes, *flags, gpu=0):
        Path("fake_suite.log").unlink(missing_ok=True)
        suite = fake_suite({"a": codes}, expected_error=ASSERT)
        return run("--suite", suite, *flags, env=environment(CUDA_VISIBLE_DEVICES=str(gpu)))

    return run_it


def fault_runs():
    return Path("fake_suite.log").read_text().count("fault a")


def test_it_is_retried_and_every_output_says_so(run_with_codes):
    done = run_with_codes([LAUNCH_FAILURE, ASSERT], "--junit", "junit.xml")
    validate(done.record)
    assert (done.exit_code, done.verdicts, done.results["a"]["retries"]) == (0, {"a": "pass"}, 1)
    (attempt,) = done.results["a"]["attempts"]
    assert [each["steps"][-1]["code"] for each in attempt["retried"]] == [LAUNCH_FAILURE]
    note = "retried 1 time: the device assert came back as cudaErrorLaunchFailure"
    assert note in done.console
    assert [
        (each.tag, each.text) for each in ElementTree.parse("junit.xml").find(".//testcase")
    ] == [("system-out", note)]


def test_it_fails_if_it_persists(run_with_codes):
    done = run_with_codes([LAUNCH_FAILURE])
    assert (done.exit_code, done.verdicts, fault_runs()) == (1, {"a": "wrong_error"}, 3)
    assert "retried 2 times" in done.console


def test_another_code_is_not_retried(run_with_codes):
    done = run_with_codes([ILLEGAL_ADDRESS, ASSERT])
    assert (done.verdicts, fault_runs()) == ({"a": "wrong_error"}, 1)


def test_a_retry_is_not_flaky(run_with_codes):
    done = run_with_codes([ASSERT, LAUNCH_FAILURE], "--repeat", 3)
    assert (done.verdicts, done.results["a"]["retries"]) == ({"a": "pass"}, 2)


def test_a_retry_is_no_change_to_diff_or_fleet(run_with_codes):
    steady = run_with_codes([ASSERT]).record
    retried = run_with_codes([LAUNCH_FAILURE, ASSERT], gpu=1).record
    assert diff(steady, retried)["verdict"] == "same"
    retried["environment"]["host"] = "other"
    assert ask("fleet", save("a.json", steady), save("b.json", retried)).exit_code == 0
