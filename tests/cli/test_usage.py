"""Selection, exit codes and bad input."""

import pytest
from programs import CUFAULT, SUITES, execute, run, run_suite, without_gpu

HOST_CASES = ("--suite", SUITES / "host_cases")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-j", "0"], "-j takes a whole number from 1 to 64, not '0'"),
        (["--repeat", "2.5"], "--repeat takes"),
        (["--timeout", "nan"], "--timeout takes seconds"),
        (["--timeout", "5s"], "not '5s'"),
        (["--shard", "0/2"], "--shard takes K/N"),
        (
            ["--detector", "plain,magic"],
            "plain, blocking, soft, fence, sanitizer or shake, not 'magic'",
        ),
        (["--max-risk", "high"], "quiet or xid"),
        (["--max-skips=-1"], "--max-skips takes"),
        (["--device", "first"], "--device takes"),
        (["--bogus"], "--bogus"),
        (["--suite", "absent"], "no suite 'absent'"),
        (["--suite", "/bin/true"], "it gave no reply"),
        (["--suite", "/bin/ls"], "not a usable cufault suite: it exited with status"),
        (["--suite", "/etc/passwd"], "Permission denied"),
        ([*HOST_CASES], "two suites are named"),
        (["--json", "absent/run.json"], "cannot write 'absent/run.json': No such file"),
        (["--json", "."], "Is a directory"),
        (["--json", ""], "cannot write ''"),
        (["--junit", "/proc/junit.xml"], "cannot write '/proc/junit.xml'"),
        (["--json", "same", "--junit", "./same"], "the same file"),
        (["--json", "-", "--junit", "-"], "the same file"),
    ],
)
def test_bad_input_is_rejected_before_any_case_runs(arguments, cause, tmp_path):
    done = execute(CUFAULT, "run", *HOST_CASES, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_standalone_suite_rejects_bad_flags():
    for arguments in (["--bogus"], ["--timeout"], ["--detector", "magic"]):
        done = execute(SUITES / "host_cases", *arguments)
        assert done.returncode == 2
        assert arguments[0] in done.stderr


def test_a_newer_suite_is_rejected_by_its_version(fake_suite):
    done = execute(CUFAULT, "list", "--suite", fake_suite({}, protocol=2))
    assert done.returncode == 2
    assert "protocol 2" in done.stderr


@pytest.mark.parametrize("command", ["list", "show", "run"])
def test_a_glob_that_matches_nothing_is_exit_3(command):
    done = execute(CUFAULT, command, *HOST_CASES, "pass/statis")
    assert done.returncode == 3
    assert "did you mean pass/status?" in done.stderr


def test_no_gpu_is_never_green_unless_allowed():
    done = run(*HOST_CASES, "pass")
    assert set(done.verdicts.values()) == {"pass"}
    assert done.exit_code == 3
    assert run(*HOST_CASES, "pass", "--allow-no-gpu").exit_code == 0
    assert run(*HOST_CASES, "pass", env=without_gpu(CUFAULT_ALLOW_NO_GPU="1")).exit_code == 0


def test_skips_are_never_passes():
    assert run_suite("host_cases", "skip").exit_code == 3
    assert run_suite("host_cases", "skip", "pass", "--max-skips", 2).exit_code == 0
    assert run_suite("host_cases", "skip", "pass", "--max-skips", 1).exit_code == 1


def test_shards_cover_the_selection_once():
    shards = [run_suite("host_cases", "pass", "--shard", f"{k}/4") for k in (1, 2, 3, 4)]
    cases = sorted(case for shard in shards for case in shard.verdicts)
    assert cases == list(run_suite("host_cases", "pass").verdicts)
    assert shards[1].record["selection"]["shard"] == "2/4"
    assert run_suite("host_cases", "pass/status", "--shard", "2/2").exit_code == 3


def test_several_suites_share_one_record():
    done = run_suite("host_cases", "--suite", SUITES / "bad_days", "pass/status", "crash/abort")
    assert [(result["suite"], result["case"]) for result in done.record["results"]] == [
        ("host_cases", "pass/status"),
        ("bad_days", "crash/abort"),
    ]
    assert "host_cases" not in done.results["crash/abort"]["rerun"]
