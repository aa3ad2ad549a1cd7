"""A library's kernels, whose redzones are checked in groups once their call site is well tried."""

import pytest
from driver_programs import source_of
from fence_runs import FENCE_STEPS, POKE, fence, writes

TRIED = "tensor=4004 " + "library-poke=0 library-peek " * 4 + "sync"


def test_the_first_launches_are_checked_alone():
    done = fence("tensor=4004 library-poke=0 library-poke=4004 library-peek sync")
    assert writes(done) == [(POKE, 4004, 4004)]


@pytest.mark.parametrize("ending", ["sync abort", "stream-sync abort", "download abort", ""])
def test_a_group_is_checked_before_any_wait(ending):
    done = fence(f"{TRIED} library-poke=4004 {ending}")
    assert writes(done) == [(POKE, 4004, 4004)]
    assert done.record["slack_writes"][0]["launch"]["source"] is not None


@pytest.mark.parametrize(("user", "alignment"), [("library-peek", 512), ("peek=0", 16)])
def test_a_site_that_makes_only_workspaces_gets_the_drivers_alignment(user, alignment):
    done = fence(f"tensor=3600 {user} alignment free " * 4)
    found = [int(line.split()[-1]) for line in done.lines if line.startswith("aligned to")]
    assert (done.exit_code, found[:3], min(found[3], 512)) == (0, [16] * 3, alignment)


def test_the_users_next_kernel_is_not_blamed():
    assert writes(fence(f"{TRIED} library-poke=4004 peek=0 sync")) == [(POKE, 4004, 4004)]


def test_one_of_several_is_not_named_until_it_writes_again():
    step = "library-poke=4004 library-peek sync"
    done = fence(f"{TRIED} {step} {step}")
    assert writes(done) == [(None, 4004, 4004), (POKE, 4004, 4004)]
    assert "peek, or one just before it; --blocking names it" in done.errors
    assert writes(fence(f"{TRIED} {step}", "--blocking")) == [(POKE, 4004, 4004)]


def test_a_write_is_found_though_its_tensor_is_freed_and_many_launches_follow():
    later = "free tensor=8000 " + "library-peek " * 100
    assert writes(fence(f"{TRIED} library-poke=4004 {later}")) == [(POKE, 4004, 4004)]


@pytest.mark.parametrize("variables", [{}, {"FAKE_CORE_DUMPS": "1"}], ids=str)
def test_a_fault_in_a_group_has_its_kernel_among_the_suspects(variables):
    done = fence(f"{TRIED} library-poke=4016 library-peek sync", **variables)
    (fault,) = done.record["faults"]
    assert done.lines[-1] == "sync 700"
    assert POKE in fault["kernels"]
    if variables:
        assert fault["kernels"] == [POKE]
        launch = [{key: each[key] for key in ("file", "line")} for each in fault["launch"]["stack"]]
        assert source_of(FENCE_STEPS, "library") in launch
