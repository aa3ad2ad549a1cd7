"""--cufault=fence and --cufault=shake."""

import pytest
from fake_plugin_runs import events, run_suite
from plugin_runs import line_of

OVERRUNS = """
    def test_first(): gpu.note("first"); gpu.work()
    def test_second(): gpu.note("second"); gpu.work()
    def test_guard_page(): gpu.poke(gpu.allocate(4000) + 4000)
    def test_redzone():
        address = gpu.allocate(4001)  # allocates
        gpu.poke(address + 4001)
    def test_no_gpu(): pass
    def test_last(): gpu.work()
"""


def test_the_fence_keeps_its_worker_and_gives_each_finding_to_its_test():
    run = run_suite(OVERRUNS, "--cufault=fence")
    assert run.problems == {"test_guard_page": "failure", "test_redzone": "failure"}
    assert run.message("test_guard_page").startswith("cudaErrorIllegalAddress in poke")
    assert run.message("test_redzone").startswith("a write past the end of an allocation of 4001")
    assert line_of("allocates") in run.text("test_redzone")
    assert events() == ["first 1", "second 1"]


def test_flags_reach_the_fence():
    source = "def test_a(): gpu.poke(gpu.allocate(4000) - 1)"
    run = run_suite(source, "--cufault=fence", "--cufault-args=--side start")
    assert run.message("test_a").startswith("cudaErrorIllegalAddress in poke")


@pytest.mark.parametrize(("choice", "outcome"), [("fail", "failure"), ("skip", "skipped")])
def test_a_test_that_the_fence_cannot_judge_is_no_pass(choice, outcome):
    source = "def test_a(): gpu.work()\ndef test_no_gpu(): pass"
    flags = ["--cufault=fence", f"--cufault-unchecked={choice}"]
    run = run_suite(source, *flags, FAKE_NO_VIRTUAL_MEMORY="1")
    assert (run.exit_code, run.problems) == (int(choice == "fail"), {"test_a": outcome})
    assert run.message("test_a").startswith("passed, but fence could not judge it")


def test_a_child_that_the_fence_could_not_finish_checking_is_an_error():
    source = """
        import subprocess, sys
        def test_a():
            script = "import os, fake_gpu; fake_gpu.work(); os._exit(0)"
            subprocess.run([sys.executable, "-c", script], check=True)
    """
    run = run_suite(source, "--cufault=fence")
    assert "could not check all of this test" in run.message("test_a")


@pytest.mark.parametrize("tool", ["fence", "shake"])
def test_a_suite_that_never_uses_the_gpu_has_tested_nothing(tool):
    run = run_suite("def test_a(): pass", f"--cufault={tool}")
    assert (run.exit_code, f"{tool} checked nothing" in run.console) == (5, True)


def test_shake_gives_each_test_its_own_verdict():
    source = """
        def test_right(): gpu.work()
        def test_unwritten():
            address = gpu.allocate(64)
            gpu.fill(address, 8, 1)  # fills
            assert gpu.download(address, 16)[0] == 1
        def test_no_result(): gpu.fill(gpu.allocate(), 16, 1)
        def test_no_gpu(): pass
    """
    run = run_suite(source, "--cufault=shake")
    assert run.problems == {"test_unwritten": "failure", "test_no_result": "failure"}
    assert "leaves part of its buffer unwritten" in run.message("test_unwritten")
    assert line_of("fills") in run.text("test_unwritten")
    assert "shake --seed" in run.text("test_unwritten")
    assert run.message("test_no_result").startswith("passed, but shake could not judge it")
