"""Children that misbehave: each gets its verdict, the run goes on, and no process is left."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from processes import processes_in, wait_until
from programs import CUFAULT, SANITIZED, SUITES, execute, families, run, run_suite, without_gpu


@pytest.fixture(autouse=True)
def _no_process_is_left(tmp_path):
    yield
    assert processes_in(tmp_path) == []


def start(*arguments, **options):
    command = [CUFAULT, "run", "--suite", SUITES / "bad_days", "--allow-no-gpu", *arguments]
    return subprocess.Popen(command, env=without_gpu(), **{"stdout": subprocess.DEVNULL} | options)


def wait_for_hanging_child():
    wait_until(Path("started").exists, "the child hangs")


def test_every_way_of_dying_is_a_crash():
    done = run_suite("bad_days", "crash", "control_failed", "-j1")
    assert done.verdicts == families(done.verdicts)
    assert len(done.verdicts) == 7
    assert (done.exit_code, done.record["complete"]) == (1, True)
    assert "signal 6" in done.results["crash/abort"]["reason"]
    assert "status 3" in done.results["crash/exit_3"]["reason"]
    assert "status 0 before the case was over" in done.results["crash/exit_0"]["reason"]


def test_a_crash_leaves_the_steps_and_the_output_before_it():
    done = run_suite("bad_days", "crash/segfault")
    fault = done.results["crash/segfault"]["attempts"][0]["fault"]
    assert [(step["name"], step["state"]) for step in fault["steps"]] == [
        ("first", "ok"),
        ("second", "running"),
    ]
    assert fault["output"] == "last words"
    assert "signal 11 (Segmentation fault), in call 'second'" in done.console


def test_every_way_of_hanging_is_a_timeout():
    done = run_suite("bad_days", "timeout", "--timeout", 1, "-j2")
    assert list(done.verdicts.values()) == ["timeout"] * 5
    assert (done.exit_code, done.record["complete"]) == (1, True)


def test_a_timeout_with_gpu_work_pending_stops_the_run():
    done = run_suite("bad_days", "halt", "missed", "--timeout", 2, "-j1", "--repeat", 3)
    assert done.verdicts == {"halt/hang_with_work_pending": "timeout"}
    assert len(done.results["halt/hang_with_work_pending"]["attempts"]) == 1
    assert (done.exit_code, done.record["complete"]) == (4, False)
    assert "1 not run" in done.console
    assert "GPU work pending" in done.console


@pytest.mark.parametrize("case", ["pass/grandchild_holds_pipe", "pass/daemon_holds_pipe"])
def test_a_descendant_that_holds_the_pipe_does_not_hold_the_run(case):
    assert run_suite("bad_days", case).verdicts == {case: "pass"}
    assert Path("started").exists()


def test_a_gigabyte_of_output_is_not_kept():
    cufault = start("pass/gigabyte*", "*flooded*", "--timeout", "300", "--json", "run.json")
    _, _, usage = os.wait4(cufault.pid, 0)
    cufault.returncode = 0  # It has been reaped.
    flooded, *printers = json.loads(Path("run.json").read_text())["results"]
    assert flooded["reason"] == "the reply is longer than 2 MiB"
    assert [result["verdict"] for result in printers] == ["pass", "pass"]
    for result in printers:
        fault = result["attempts"][0]["fault"]
        assert fault["output_bytes"] == 10**9
        assert len(fault["output"]) <= 4096
    if not SANITIZED:  # ASan holds on to freed memory.
        assert usage.ru_maxrss * 1024 < 100e6


def test_invalid_utf8_is_shown_as_escapes():
    done = run_suite("bad_days", "missed/invalid_utf8")
    shown = r"café \xff\xc3( \x00 \x1b[2J ]]> <b>"
    assert done.results["missed/invalid_utf8"]["attempts"][0]["fault"]["output"] == shown
    assert shown in done.console


def test_secrets_in_a_cases_exception_and_environment_are_redacted_after_judging():
    env = without_gpu(HF_TOKEN="hunter2")
    suite = ["--suite", SUITES / "bad_days"]
    done = run(*suite, "*_secret", "--junit", "junit.xml", env=env)
    assert done.verdicts == families(done.verdicts)
    assert "the server rejected ${HF_TOKEN}" in done.results["wrong_error/throws_secret"]["reason"]
    command = done.results["pass/expects_secret"]["attempts"][0]["fault"]["command"]
    assert "DATA_LOGIN=me:${HF_TOKEN}" in command
    page = execute(CUFAULT, "show", *suite, "pass/expects_secret", env=env).stdout
    assert "DATA_LOGIN=me:${HF_TOKEN}" in page
    assert "hunter2" not in done.console + json.dumps(done.record) + Path("junit.xml").read_text()


def test_nonsense_on_the_channel_is_a_harness_error_and_the_run_goes_on():
    done = run_suite("bad_days", "harness_error/garbled_channel", "missed", "-j1")
    assert list(done.verdicts.values()) == ["harness_error", "missed"]
    assert (done.exit_code, done.record["complete"]) == (4, True)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_writes_the_results_so_far(interrupt):
    cases = ["crash/abort", "timeout/ignores_sigterm", "timeout/stopped"]
    cufault = start(*cases, "-j1", "--json", "run.json", "--junit", "junit.xml")
    wait_for_hanging_child()
    cufault.send_signal(interrupt)
    assert cufault.wait(30) == 128 + interrupt
    record = json.loads(Path("run.json").read_text())
    assert record["complete"] is False
    assert record["summary"]["planned"] == 3
    assert [result["case"] for result in record["results"]] == ["crash/abort"]
    assert "incomplete" in Path("junit.xml").read_text()


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_killing_cufault_kills_its_descendants_and_keeps_the_old_record(kill, tmp_path):
    Path("run.json").write_text('{"format": "cufault-run"}')
    cufault = start("timeout/with_daemon", "--json", "run.json", start_new_session=True)
    wait_for_hanging_child()
    assert len(processes_in(tmp_path)) >= 3
    kill(cufault.pid, signal.SIGKILL)
    cufault.wait()
    wait_until(lambda: not processes_in(tmp_path), "its descendants are gone")
    assert Path("run.json").read_text() == '{"format": "cufault-run"}'
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.json", "started"]


def test_a_closed_console_does_not_cost_the_record():
    cufault = start("crash/abort", "--json", "run.json", stdout=subprocess.PIPE)
    cufault.stdout.close()
    assert cufault.wait(30) == 1
    assert json.loads(Path("run.json").read_text())["complete"]
