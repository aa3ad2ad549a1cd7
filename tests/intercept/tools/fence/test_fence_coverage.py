"""Whether a run that found nothing checked enough to be a pass."""

import pytest
from driver_programs import STEPS, place_of
from fence_runs import MIB, fence, findings, unfenced

GIB = 1024 * MIB


def test_memory_that_is_unmapped_again_counts_by_its_peak():
    done = fence(f"alloc={6 * MIB} " + f"pages={2 * MIB} unmap " * 9)
    assert (done.exit_code, done.record["coverage"]["percent"]) == (0, 75)


def test_mostly_unguarded_memory_is_no_pass_unless_that_is_accepted():
    steps = f"alloc={2 * MIB} managed={2 * MIB} pages={12 * MIB}"
    done = fence(steps)
    assert done.record["coverage"] == {
        "bytes": 16 * MIB,
        "guard_page_bytes": 2 * MIB,
        "redzone_bytes": 2 * MIB,
        "percent": 25,
    }
    assert (done.exit_code, unfenced(done)) == (3, {"managed": 1, "mapped": 1})
    assert "maps itself" in done.reason
    assert "--min-coverage 25" in done.reason
    assert fence(steps, "--min-coverage 25").exit_code == 0


def test_a_librarys_memory_is_neither_a_leak_nor_a_gap():
    done = fence(f"cublas={64 * MIB} alloc=8 free", "--fail-on-leaks")
    assert (done.exit_code, findings(done), unfenced(done)) == (0, [], {"library": 1})
    assert done.record["coverage"]["percent"] == 100


@pytest.mark.parametrize(
    "steps",
    [
        f"alloc={GIB} part=0,4096 fill=1 fill=2",
        f"alloc={4 * MIB} keep=all part=0,4096 fill=1 use=all part={MIB},4096 fill=2",
        f"alloc={128 * MIB} memset={128 * MIB} pair=4096",
    ],
)
def test_a_block_that_is_carved_up_is_no_pass_unless_pools_are_kept(steps):
    done = fence(steps)
    assert (done.exit_code, [pool["framework"] for pool in done.record["pools"]]) == (3, [None])
    assert place_of(STEPS, "alloc") in done.reason
    assert "--keep-pools" in done.reason
    assert fence(steps, "--keep-pools").exit_code == 0


@pytest.mark.parametrize(
    "use",
    [
        "upload peek=0 peek=4096 pair=4096",
        "poke=0 poke=4096 download",
        " ".join(f"use=all part={chunk * MIB},{MIB} fill=1" for chunk in range(4)),
    ],
)
def test_an_array_that_is_copied_whole_or_processed_in_chunks_is_no_pool(use):
    done = fence(f"alloc={4 * MIB} keep=all {use} use=all free")
    assert (done.exit_code, done.record["pools"]) == (0, [])


def test_an_array_that_cannot_be_read_after_a_fault_is_no_pool():
    done = fence(f"alloc={4 * MIB} fill=1 poke=8 poke={4 * MIB} sync")
    assert (findings(done), done.record["pools"]) == (["faults"], [])


def test_a_framework_whose_pool_is_on_again_is_no_pass():
    done = fence("unset=PYTORCH_NO_CUDA_MEMORY_CACHING tensor=4096 tensor=4096")
    assert [pool["framework"] for pool in done.record["pools"]] == ["PyTorch"]
    assert (done.exit_code, findings(done)) == (3, [])
    assert "PYTORCH_NO_CUDA_MEMORY_CACHING=1" in done.reason
    assert fence("tensor=4096", "--keep-pools").exit_code == 0


def test_redzones_that_could_not_be_filled_are_no_pass():
    done = fence("stream pooled=8 free-async", FAKE_NO_JIT="1")
    assert done.exit_code == 3
    assert "1 allocation had no redzones" in done.errors


def test_a_fault_is_not_taken_for_a_failure_to_fill_redzones():
    resized = " ".join(f"tensor={MIB + 16 * step} fill=1 free" for step in range(40))
    done = fence(f"{resized} tensor=16 poke=16 sync tensor={MIB + 4} fill=1")
    assert findings(done) == ["faults"]
    assert "no redzones" not in done.errors
