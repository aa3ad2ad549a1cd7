"""pytest's own features, under --cufault."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from fake_plugin_runs import events, fake_environment, run_suite
from plugin_runs import COMMAND, run_pytest, write_suite
from processes import wait_until
from programs import execute

SHARED_FIXTURE = """
    @pytest.fixture(scope="session", autouse=True)
    def shared():
        yield
        time.sleep(0.2)
        gpu.note("down")
"""


def test_the_console_and_the_junit_file_are_those_of_plain_pytest():
    source = """
        import logging, warnings
        class OwnWarning(UserWarning): pass
        warnings.warn("at import")
        @pytest.fixture
        def broken(): raise KeyError("fixture")
        def test_passes(tmp_path, record_property):
            record_property("shape", (1, 2))
            record_property("object", range(3))
            warnings.warn(OwnWarning("in a test"))
        def test_fails():
            print("out")
            os.write(2, b"err")
            logging.warning("logged")
            assert [1, 2] == [1, 3]
        def test_error(broken): pass
        @pytest.mark.skip("why")
        def test_skips(): pass
        @pytest.mark.xfail
        def test_xfails(): assert False
        def test_subtests(subtests):
            for number in range(2):
                with subtests.test(f"number {number}"):
                    assert number
        def test_deselected(): assert False
    """

    def shown(*flags):
        usual = ["-v", "-ra", "--tb=short", "-k", "not deselected", "-o", "junit_family=xunit1"]
        run = run_suite(source, *usual, *flags)
        text = run.console + re.sub(r'time(stamp)?="[^"]*"', "", Path("junit.xml").read_text())
        assert run.exit_code == 1
        return re.sub(r"=* (.*) in [\d.]+s =*|cufault: .*\n", r"\1", text).splitlines()

    assert shown("--cufault") == shown()


def test_without_flag_or_marker_tests_run_in_this_process_with_no_program():
    source = f"def test_here(): assert os.getppid() == {os.getpid()}"
    run = run_suite(source, "--cufault", "--cufault=off", PATH="/nowhere")
    assert (run.exit_code, run.outcomes) == (0, {"test_here": "passed"})


def test_a_conftest_can_load_the_plugin():
    Path("conftest.py").write_text("pytest_plugins = ['cufault.pytest_plugin']")
    write_suite("def test_a(): gpu.poke(gpu.allocate(4001) + 4001)\ndef test_b(): gpu.work()")
    done = execute(sys.executable, "-m", "pytest", "--cufault=fence", env=fake_environment())
    assert "test_a - a write past the end" in done.stdout
    assert "1 failed, 1 passed" in done.stdout


def test_an_old_pytest_runs_as_usual_but_refuses_the_flag_and_the_marker():
    write_suite("pytest.__version__ = '7.4.4'", "old.py")
    source = "def test_a(): pass\n@pytest.mark.cuda_fault\ndef test_marked(): pass"
    reason = "needs pytest 8 or later, but this is pytest 7.4.4"
    run = run_suite(source, PYTEST_ADDOPTS="-p old")
    assert run.outcomes == {"test_a": "passed", "test_marked": "error"}
    assert reason in run.message("test_marked")
    run = run_suite(source, "--cufault", PYTEST_ADDOPTS="-p old")
    assert (run.exit_code, reason in run.console) == (4, True)


def test_odd_ids_and_bytes_reach_the_junit_file():
    source = r"""
        @pytest.mark.parametrize("text", ["a::b", "é\0\n", "<&]]>", "x" * 5000, "", ""])
        def test_passes(text): pass
        @pytest.mark.parametrize("text", ["-k 'é' <&]]>"])
        def test_crashes(text): os.write(2, b"\xff\0 <last> words"); os.abort()
    """
    run = run_suite(source, "--cufault", "-o", "junit_logging=all")
    assert list(run.outcomes.values()) == ["passed"] * 6 + ["failure"]
    assert "<last> words" in run.cases[-1].find("system-err").text


def test_a_test_that_is_named_twice_runs_twice():
    source = "def test_a(tmp_path): gpu.note('ran')"
    run = run_suite(source, "--cufault", "--keep-duplicates", "test_suite.py", "test_suite.py")
    assert (run.exit_code, events()) == (0, ["ran 1", "ran 1"])


def test_the_worker_imports_and_collects_while_the_controller_does():
    meet = """
        gpu.note(__name__)
        deadline = time.monotonic() + 30
        while open("events").read().count(__name__) < 2:
            assert time.monotonic() < deadline, "the other process never came"
            time.sleep(0.01)
    """
    write_suite(meet, "conftest.py")
    run = run_suite(meet + "\n        def test_a(): pass", "--cufault")
    assert (run.exit_code, len(events())) == (0, 4), run.console


def test_x_stops_after_teardown_and_lf_runs_only_the_failure():
    source = f"""{SHARED_FIXTURE}
    def test_a(): pass
    def test_b(): assert False
    def test_c(): gpu.poke()
    def test_d(): pass
    """
    run = run_suite(source, "--cufault", "-x")
    assert (run.exit_code, run.outcomes) == (1, {"test_a": "passed", "test_b": "failure"})
    assert events() == ["down 1"]
    assert list(run_suite(source, "--cufault", "--maxfail=2").outcomes)[-1] == "test_c"
    assert list(run_suite(source, "--cufault", "--lf").outcomes) == ["test_b", "test_c"]


def test_s_and_live_logs_reach_the_console_once():
    source = """
        import logging
        def test_a(): print("to", "stdout"); os.write(2, b"to stderr"); logging.warning("to log")
    """
    run = run_suite(source, "--cufault", "-s", "--log-cli-level=INFO")
    assert [run.console.count(text) for text in ("to stdout", "to stderr", "to log")] == [1, 1, 1]


def test_under_s_output_precedes_its_verdict():
    source = "def test_a(): print('first')\ndef test_b(): print('second')"
    run = run_suite(source, "--cufault", "-sq", PYTHONUNBUFFERED="")
    assert run.console.startswith("first\n.second\n.")


def test_temporary_folders_outlive_their_worker():
    source = (
        "def test_a(tmp_path): (tmp_path / 'kept').touch(); gpu.poke()\ndef test_b(tmp_path): 0"
    )
    run_suite(source, "--cufault", "--basetemp=base")
    assert list(Path("base").glob("*/test_a0/kept"))


def test_pytest_exit_keeps_its_reason_and_its_code():
    source = f"{SHARED_FIXTURE}\n    def test_a(): pytest.exit('enough', 7)\n    def test_b(): 0"
    run = run_suite(source, "--cufault")
    assert (run.exit_code, "Exit: enough" in run.console, events()) == (7, True, ["down 1"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_tears_down_and_a_kill_leaves_no_worker(number):
    write_suite(f"{SHARED_FIXTURE}\n    def test_a(): gpu.note('began'); time.sleep(600)")
    with subprocess.Popen(
        [*COMMAND, "--cufault"], env=fake_environment(), start_new_session=True
    ) as process:
        try:
            wait_until(lambda: Path("events").exists() and events(), "the test begins")
            worker = Path("/proc", Path("events").read_text().split()[1])
            os.killpg(process.pid, number)
            assert process.wait(60) == (2 if number == signal.SIGINT else -number)
        finally:
            process.kill()
    wait_until(lambda: not worker.exists(), "the worker ends")
    assert ("down 1" in events()) == (number == signal.SIGINT)


def test_pdb_turns_the_plugin_off_and_says_so():
    run = run_suite(f"def test_a(): assert os.getppid() == {os.getpid()}", "--cufault", "--pdb")
    assert run.exit_code == 0
    assert "cufault: off, because --pdb" in run.console


def test_a_collection_error_is_reported_once():
    run = run_suite("import missing_module", "--cufault")
    assert (run.exit_code, run.console.count("ERROR collecting")) == (2, 1)


def test_a_test_whose_id_varies_is_an_error():
    source = """
        @pytest.mark.parametrize("pid", [os.getpid()])
        def test_varies(pid): pass
        def test_last(): pass
    """
    write_suite("@pytest.fixture(scope='module')\ndef own(): pass\ndef test_a(own): 0", "test_a.py")
    run = run_suite(source, "--cufault")
    ((name, outcome),) = run.problems.items()
    assert (outcome, len(run.outcomes)) == ("error", 3)
    assert "did not collect this test" in run.message(name)


@pytest.mark.parametrize(
    ("flags", "variables", "exit_code", "words"),
    [
        (["--cufault=fast"], {}, 4, "'fast'"),
        (["--cufault-timeout=-1"], {}, 4, "takes from 0 to"),
        ([], {"PATH": "/nowhere"}, 4, "there is no cufault program"),
        (["--cufault-args=--sideways"], {}, 2, "--sideways"),
    ],
)
def test_bad_input_stops_the_run(flags, variables, exit_code, words):
    write_suite("def test_a(): pass\ndef test_b(): pass")
    run = run_pytest(fake_environment(**variables), "--cufault", *flags)
    assert (run.exit_code, words in run.console) == (exit_code, True), run.console
    assert "passed" not in run.outcomes.values()
