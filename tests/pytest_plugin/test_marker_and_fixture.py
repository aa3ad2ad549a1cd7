"""The `cuda_fault` marker and the `cuda_inject` fixture."""

import os
from pathlib import Path

import pytest
from fake_plugin_runs import events, run_suite
from plugin_runs import write_suite


@pytest.mark.parametrize("flags", [[], ["--cufault"]])
def test_a_marked_test_passes_by_its_fault_and_poisons_no_other(flags):
    source = """
        def test_first(): gpu.work()
        @pytest.mark.cuda_fault("cudaErrorAssert")
        def test_raises(): gpu.fail_assert(); gpu.sync()
        @pytest.mark.cuda_fault("ecc", "CUDA_ERROR_ILLEGAL_ADDRESS")
        def test_never_waits(): gpu.poke()
        def test_last(): gpu.work()
    """
    run = run_suite(source, "--strict-markers", *flags)
    assert (run.exit_code, run.problems, len(run.outcomes)) == (0, {}, 4), run.console


def test_a_marked_test_fails_for_any_other_ending():
    source = """
        @pytest.mark.cuda_fault("cudaErrorAssert")
        def test_none(): gpu.work()
        @pytest.mark.cuda_fault("cudaErrorAsert")
        def test_typo(): gpu.fail_assert()
        @pytest.mark.cuda_fault("oom")
        def test_not_sticky(): pass
        @pytest.mark.cuda_fault
        def test_raises_without_fault(): raise RuntimeError("no fault")
        @pytest.mark.cuda_fault("cudaErrorAssert")
        def test_other(): gpu.poke()
        @pytest.mark.cuda_fault
        def test_own_assertion(): gpu.poke(); assert 1 == 2
    """
    run = run_suite(source)
    assert len(run.problems) == 6
    assert "expected cudaErrorAssert, but no fault happened" in run.message("test_none")
    assert "such as cudaErrorAssert, not 'cudaErrorAsert'" in run.message("test_typo")
    assert "a sticky error" in run.message("test_not_sticky")
    assert run.message("test_raises_without_fault") == "RuntimeError: no fault"
    assert run.message("test_other") == "cudaErrorIllegalAddress in poke (expected cudaErrorAssert)"
    assert run.message("test_own_assertion") == "assert 1 == 2"


def test_without_the_flag_the_other_tests_stay_here_and_so_do_their_fixtures():
    write_suite(
        f"gpu.note('import')\ndef test_z(): assert os.getppid() == {os.getpid()}", "test_z.py"
    )
    source = """
        @pytest.fixture(scope="module", autouse=True)
        def shared():
            yield
            gpu.note("down")
        def test_here(): pass
        @pytest.mark.cuda_fault
        def test_marked(): gpu.poke()
    """
    assert run_suite(source).exit_code == 0
    assert events() == ["import 1", "down 2", "down 1"]


def test_without_a_driver_a_marked_test_can_skip_but_not_pass():
    source = """
        @pytest.mark.cuda_fault
        def test_skips(): pytest.skip("no GPU")
        @pytest.mark.cuda_fault
        def test_passes(): pass
    """
    Path("libcuda.so.1").write_text("not a library")
    run = run_suite(source, LD_LIBRARY_PATH=str(Path.cwd()))
    assert run.outcomes == {"test_skips": "skipped", "test_passes": "failure"}


def test_a_rule_applies_to_its_block_and_must_fire():
    source = """
        def test_block(cuda_inject):
            gpu.allocate(4096)
            with cuda_inject("alloc:size=4K..,nth=2", "launch:kernel=po*") as injection:
                gpu.allocate(4096)
                gpu.work()
                with pytest.raises(RuntimeError, match="error 2$"):
                    gpu.allocate(4096)
                with pytest.raises(RuntimeError, match="error 701$"):
                    gpu.poke()
            assert (injection.matched, injection.fired) == (3, 2)
        def test_raises(cuda_inject):
            with pytest.raises(RuntimeError), cuda_inject("alloc"):
                gpu.allocate()
            gpu.work()
        def test_unfired(cuda_inject):
            with cuda_inject("alloc:size=1G.."):
                gpu.work()
        def test_bad_rule(cuda_inject):
            with cuda_inject("aloc"):
                pass
        def test_nested(cuda_inject):
            with cuda_inject("alloc"), cuda_inject("sync"):
                pass
        @pytest.mark.cuda_fault("cudaErrorAssert")
        def test_real_fault(cuda_inject):
            with cuda_inject("launch:assert"):
                gpu.work()
        def test_sticky(cuda_inject):
            with cuda_inject("copy:error=ecc"):
                gpu.work()
        def test_last(cuda_inject): gpu.work()
    """
    run = run_suite(source)
    assert list(run.problems) == ["test_unfired", "test_bad_rule", "test_nested", "test_sticky"]
    assert "'alloc:size=1G..' never fired (matching calls: 0)" in run.message("test_unfired")
    assert "aloc" in run.message("test_bad_rule")
    assert "other rules still apply" in run.message("test_nested")
    assert run.message("test_sticky") == "cudaErrorECCUncorrectable"
