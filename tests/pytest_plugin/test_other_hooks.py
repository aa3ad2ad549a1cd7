"""Suites whose conftest.py, parameters or plugins count on running in one process."""

from pathlib import Path

import pytest
from fake_plugin_runs import events, run_suite
from plugin_runs import XDIST


@pytest.mark.parametrize(
    ("conftest", "body", "words"),
    [
        ("def pytest_sessionfinish(session): session.exitstatus |= 7 * ran()", "", "status 7"),
        ("", "atexit.register(os._exit, 23)", "status 23"),
        ("", "atexit.register(gpu.poke)", "cudaErrorIllegalAddress"),
    ],
)
def test_a_worker_that_fails_as_it_exits_is_no_pass(conftest, body, words):
    Path("conftest.py").write_text(f"import os\ndef ran(): return 'RAN' in os.environ\n{conftest}")
    source = f"import atexit\ndef test_a(): os.environ['RAN'] = '1'; gpu.work(); {body}"
    run = run_suite(source, "--cufault")
    assert (run.exit_code, run.problems) == (1, {"test_a": "error"})
    assert words in run.message("test_a")


def test_each_parameter_runs_once_in_whatever_order_a_worker_has_them():
    source = """
        values = [("a", 1), ("b", 2), ("c", 3)]
        if "CUFAULT_PYTEST_WORKER" in os.environ:
            values.append(values.pop(len(open("events").readlines()) % 2))
        @pytest.mark.parametrize("case", values)
        def test_a(case): gpu.note(case[0]); gpu.poke()
    """
    Path("events").touch()
    run_suite(source, "--cufault")
    assert events() == ["a 1", "b 2", "c 3"]


def test_a_parameter_that_differs_in_each_process_still_runs():
    source = "@pytest.mark.parametrize('case', [[os.getpid()], [0]])\ndef test_a(case): gpu.work()"
    assert list(run_suite(source, "--cufault").outcomes.values()) == ["passed"] * 2


def test_a_protocol_of_the_suites_own_runs_in_the_worker():
    Path("conftest.py").write_text(
        "import pytest, _pytest.runner, fake_gpu\n"
        "@pytest.hookimpl(tryfirst=True)\n"
        "def pytest_runtest_protocol(item, nextitem):\n"
        "    fake_gpu.note('protocol')\n"
        "    return _pytest.runner.pytest_runtest_protocol(item, nextitem)\n"
    )
    run = run_suite("def test_a(): gpu.poke()", "--cufault")
    assert (run.problems, events()) == ({"test_a": "failure"}, ["protocol 1"])


def test_an_expected_fault_excuses_no_error_of_the_tests_own():
    source = """
        @pytest.fixture
        def checks(): yield; assert False
        @pytest.fixture
        def waits(): yield; gpu.sync()
        pytestmark = pytest.mark.cuda_fault
        def test_checks(checks): gpu.poke()
        def test_waits(waits): gpu.poke()
        def test_typo(): gpu.poke(); assert reslt == 3
    """
    assert run_suite(source).problems == {"test_checks": "error", "test_typo": "failure"}


def test_xdists_workers_share_the_parent_of_their_temporary_folders():
    source = """
        def test_a(tmp_path_factory): assert tmp_path_factory.getbasetemp().parent.name == "base"
    """
    assert run_suite(source, "--cufault", "--basetemp=base", *XDIST).exit_code == 0


@pytest.mark.parametrize("flags", [["--cufault"], []])
def test_syrupy_keeps_the_snapshots_of_tests_that_ran_elsewhere(flags):
    source = """
        def test_first(snapshot): assert snapshot == "first"
        @pytest.mark.cuda_fault
        def test_faults(snapshot): assert snapshot == "second"; gpu.poke()
        def test_last(snapshot): assert snapshot == "third"
    """
    for update in (["--snapshot-update"], ["--snapshot-update"], []):
        run = run_suite(source, "-p", "syrupy", *flags, *update)
        assert run.exit_code == 0, run.console
        snapshots = Path("__snapshots__/test_suite.ambr").read_text()
        assert [word for word in ("first", "second", "third") if f"'{word}'" not in snapshots] == []


def test_plain_pytest_works_without_ctypes():
    Path("_ctypes.py").write_text("raise ImportError")
    Path("test_plain.py").write_text("def test_a(): pass")
    assert run_suite("", "test_plain.py").outcomes == {"test_a": "passed"}
