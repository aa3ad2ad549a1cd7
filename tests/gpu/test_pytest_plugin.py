"""The pytest plugin over the real driver, with PyTorch and Triton. The suites run side by side.

They use the installed wheel if there is one, or else the checkout's plugin and the tarball.
"""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points
from importlib.util import find_spec

import pytest
from plugin_runs import XDIST, run_pytest, with_plugin, write_suite
from programs import environment

IMPORTS = """
import torch, triton_kernels as kernels
def ones(size=16): return torch.ones(size, device="cuda")
def store_far_away(): kernels.store_at[(1,)](ones(), -2**40)
def work(): assert ones().sum().item() == 16
"""
MARKER_AND_FIXTURE = """
    def test_first(): work()
    @pytest.mark.cuda_fault("cudaErrorAssert")
    def test_assert(): ones()[torch.tensor([16], device="cuda")].item()
    @pytest.mark.cuda_fault("cudaErrorIllegalAddress")
    def test_store():
        store_far_away()
        with pytest.raises(RuntimeError, match="illegal memory access"):
            torch.cuda.synchronize()
    def test_out_of_memory(cuda_inject):
        work()
        with cuda_inject("alloc:size=20M.."), pytest.raises(torch.OutOfMemoryError):
            ones(2**24)
        assert ones(2**24)[-1].item() == 1
    def test_last(): work()
"""
OVERRUNS = """
    def test_first(): work()
    def test_guard_page(): kernels.store_at[(1,)](ones(1000), 1000)
    def test_second(): work()
    def test_redzone(): kernels.store_at[(1,)](ones(1001), 1001)
    def test_last(): work()
"""
RACE = """
    def test_right(): work()
    def test_race():
        side, values = torch.cuda.Stream(), ones(4096)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            doubled = values * 2
        assert doubled.sum().item() is not None
"""
FAULTS = """
    @pytest.mark.parametrize("number", range(4))
    def test_before(number): work()
    def test_default_stream(): store_far_away()
    def test_between(): work()
    def test_side_stream():
        with torch.cuda.stream(torch.cuda.Stream()):
            store_far_away()
    def test_sleeps(): time.sleep(600)
    @pytest.mark.parametrize("number", range(4))
    def test_after(number): work()
"""
RUNS = {
    "marker": (MARKER_AND_FIXTURE, []),
    "fence": (OVERRUNS, ["--cufault=fence"]),
    "shake": (RACE, ["--cufault=shake"]),
    "xdist": (FAULTS, ["--cufault", "--cufault-timeout=30", *XDIST]),
}
STORE = "cudaErrorIllegalAddress in store_at at "


@pytest.fixture(scope="module")
def runs(cufault, tmp_path_factory):
    if missing := [name for name in ("torch", "triton", "xdist") if not find_spec(name)]:
        pytest.skip(f"needs {', '.join(missing)}")
    is_installed = entry_points(group="pytest11", module="cufault.pytest_plugin")
    folders = ["bench/pytest_plugin/suite"] + ([] if is_installed else ["python"])
    variables = with_plugin(environment(), cufault, folders)
    with ThreadPoolExecutor(len(RUNS)) as pool:
        started = {}
        for name, (source, flags) in RUNS.items():
            folder = tmp_path_factory.mktemp(name)
            write_suite(source, folder / "test_suite.py", IMPORTS)
            started[name] = pool.submit(run_pytest, variables, "--tb=short", *flags, folder=folder)
        yield started


def result_of(started):
    run = started.result()
    print(run.console)  # Shown if the test fails.
    return run


def test_marked_tests_and_the_fixture_need_no_flag(runs):
    run = result_of(runs["marker"])
    assert (run.exit_code, run.problems, len(run.outcomes)) == (0, {}, 5)


def test_the_fence_gives_each_overrun_to_its_test(runs):
    run = result_of(runs["fence"])
    assert run.problems == {"test_guard_page": "failure", "test_redzone": "failure"}
    assert run.message("test_guard_page").startswith(STORE)
    assert run.message("test_redzone").startswith("a write past the end of an allocation of 4004")


def test_shake_fails_only_the_race(runs):
    run = result_of(runs["shake"])
    assert run.outcomes == {"test_right": "passed", "test_race": "failure"}
    assert run.message("test_race").startswith("missing synchronisation")


def test_under_xdist_a_store_that_nobody_waits_for_is_its_own_tests(runs):
    run = result_of(runs["xdist"])
    faulty = ["test_default_stream", "test_side_stream"]
    assert run.problems == dict.fromkeys([*faulty, "test_sleeps"], "failure")
    assert len(run.outcomes) == 12
    for name in faulty:
        assert run.message(name).startswith(STORE)
        assert "triton_kernels.py:" in run.message(name)
    assert "deadline of 30 s" in run.message("test_sleeps")
