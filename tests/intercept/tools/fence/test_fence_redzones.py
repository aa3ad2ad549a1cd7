"""Writes beside an allocation that reach no guard page."""

import pytest
from driver_programs import STEPS, place_of, source_of
from fence_runs import FENCE_STEPS, POKE, errors, fence, findings, unfenced, writes


@pytest.mark.parametrize(
    ("flags", "offset", "ending"),
    [
        ("", 4004, "free"),
        ("--align 512", 4095, "free-async"),
        ("", -1, "reset"),
        ("", -4096, ""),
        ("--side start", 4004, "free"),
        ("--side start", 4000 + 4095, ""),
    ],
)
@pytest.mark.parametrize(("step", "kernel"), [("poke", POKE), ("hidden-poke", None)])
def test_a_write_to_a_redzone_is_found(flags, offset, ending, step, kernel):
    done = fence(f"alloc=4004 {step}={offset} {ending}", flags)
    (write,) = done.record["slack_writes"]
    assert (done.exit_code, done.record["faults"]) == (1, [])
    assert (write["bytes"], write["offset"], write["changed"]) == (4004, offset, 1)
    assert (write["kernel"], write["source"]) == (kernel, source_of(STEPS, "alloc"))
    assert ("before the start" if offset < 0 else "past the end") in done.errors
    assert place_of(STEPS, "alloc") in done.errors


def test_the_writer_and_its_launch_are_named_among_other_kernels():
    done = fence("alloc=4004 fill=1 poke=4004 fill=2 peek=0 free")
    assert writes(done) == [(POKE, 4004, 4004)]
    assert done.record["slack_writes"][0]["launch"]["source"] == source_of(STEPS, "launch")
    assert place_of(STEPS, "launch") in done.errors
    assert "--align 4 can make it fault" in done.errors


def test_each_writer_is_reported_once():
    done = fence("alloc=4004 keep=a times=2000 poke=4004 part=0,4006 fill=0 fill=0 use=a free")
    assert writes(done) == [(POKE, 4004, 4004), ("fill", 4004, 4004)]


def test_a_memset_is_a_writer_too():
    done = fence("alloc=4004 memset=4008 peek=0 free")
    (write,) = done.record["slack_writes"]
    assert (write["kernel"], write["changed"]) == ("cudaMemset", 4)
    assert write["launch"]["source"] == source_of(FENCE_STEPS, "memset")


def test_the_nearest_changed_byte_is_reported():
    steps = "alloc=4004 hidden-poke=4010 hidden-poke=4006 hidden-poke=-9 free"
    (write,) = fence(steps).record["slack_writes"]
    assert (write["offset"], write["changed"]) == (4006, 3)
    (write,) = fence("alloc=4004 hidden-poke=-9 hidden-poke=-2 free").record["slack_writes"]
    assert (write["offset"], write["changed"]) == (-2, 2)


def test_blocking_names_a_kernel_that_was_not_given_the_address_even_if_the_program_then_dies():
    done = fence("alloc=4004 launch=before hidden-poke=4004 launch=after abort", "--blocking")
    assert writes(done) == [("hidden__Z4pokePh", 4004, 4004)]


def test_without_the_fences_kernel_the_write_is_found_at_the_free():
    assert writes(fence("alloc=4004 poke=4004 free", FAKE_NO_JIT="1")) == [(None, 4004, 4004)]


def test_a_read_of_a_redzone_goes_unseen():
    done = fence("alloc=4004 peek=4004 free")
    assert (done.exit_code, findings(done)) == (0, [])


@pytest.mark.parametrize("offset", [-1, 4096])
@pytest.mark.parametrize(("step", "kernel"), [("poke", POKE), ("hidden-poke", None)])
@pytest.mark.parametrize(
    ("steps", "reason"),
    [("managed=4096 {} free", "managed"), ("pooled=4096 {} free-async", "pool")],
)
def test_memory_without_guard_pages_has_redzones(offset, step, kernel, steps, reason):
    done = fence(f"stream {steps} sync".format(f"{step}={offset}"))
    assert (done.exit_code, errors(done), unfenced(done)) == (1, [], {reason: 1})
    assert writes(done) == [(kernel, 4096, offset)]


def test_a_right_program_with_only_redzones_passes():
    done = fence("managed=4000 fill=1 range=5 free stream pooled=4000 fill=2 expect=2 free-async")
    assert (done.exit_code, errors(done), findings(done)) == (0, [], [])
    assert "from 0 bytes 4000" in done.lines
    assert done.record["coverage"]["percent"] == 100


def test_managed_memory_can_be_attached_only_as_a_whole():
    done = fence("stream managed=4000 attach=0 attach=4000 attach=100")
    assert done.lines[2:] == ["attach 0", "attach 0", "attach 1"]


@pytest.mark.parametrize("free", ["free", "on=other free-async"])
def test_a_stale_pointer_in_a_struct_does_not_make_the_fences_own_check_fault(free):
    done = fence(f"on=own alloc-async=4000 stream-sync in-struct {free} sync")
    assert (done.exit_code, errors(done), findings(done)) == (0, [], [])


def test_a_free_on_another_stream_that_comes_too_early_still_faults():
    done = fence("on=own alloc-async=4000 poke=0 on=other free-async sync")
    assert [fault["kernels"] for fault in done.record["faults"]] == [[POKE]]


def test_a_plain_programs_graph_gets_no_nodes_and_is_checked_after_it():
    done = fence("stream alloc=8 fill=1 alloc=4004 capture poke=4004 end-capture replay sync")
    assert "nodes 1" in done.lines
    assert (errors(done), writes(done)) == ([], [(POKE, 4004, 4004)])
    assert done.record["slack_writes"][0]["launch"]["source"] == source_of(STEPS, "launch")


def test_the_graph_is_blamed_if_several_of_its_kernels_had_the_address():
    done = fence("stream alloc=4004 capture poke=4004 peek=0 end-capture replay sync")
    assert writes(done) == [(None, 4004, 4004)]
    assert done.record["slack_writes"][0]["launch"]["source"] == source_of(FENCE_STEPS, "replay")
