"""What the fence says of a kernel's fault, with and without a core dump."""

import pytest
from driver_programs import STEPS, source_of
from fence_runs import FENCE_STEPS, MIB, PEEK, POKE, errors, fence, findings


def dumped(steps, flags=""):
    done = fence(steps, flags, FAKE_CORE_DUMPS="1")
    (fault,) = done.record["faults"]
    assert done.exit_code == 1
    return done, fault


def places(fault):
    return [(each["bytes"], each["offset"], bool(each["freed"])) for each in fault["allocations"]]


@pytest.mark.parametrize(("flags", "seen_at"), [("", "sync"), ("--blocking", "launch")])
def test_a_fault_names_one_launch_and_its_allocation(flags, seen_at):
    done = fence("alloc=512 launch=before poke=512 launch=after sync", flags)
    (fault,) = done.record["faults"]
    assert (fault["kernels"], fault["source"]) == ([POKE], source_of(STEPS, seen_at))
    assert fault["launch"]["source"] == source_of(STEPS, "launch")
    assert places(fault) == [(512, None, False)]
    assert fault["allocations"][0]["source"] == source_of(STEPS, "alloc")


def test_the_launch_is_still_known_after_thousands_of_others():
    (fault,) = fence("alloc=512 times=5000 peek=0 poke=512 peek=0 sync").record["faults"]
    assert fault["kernels"] == [POKE]


def test_each_stream_has_a_suspect_until_a_dump_names_the_kernel():
    steps = "alloc=512 on=a poke=512 launch=later on=b launch=beside sync"
    done = fence(steps)
    assert done.record["faults"][0]["kernels"] == ["beside", POKE]
    assert "--blocking" in done.errors
    assert dumped(steps)[1]["kernels"] == [POKE]


def test_without_the_fences_kernel_the_suspects_are_those_since_the_last_wait():
    steps = "alloc=512 launch=early sync launch=before poke=512 launch=after sync"
    (fault,) = fence(steps, FAKE_NO_JIT="1").record["faults"]
    assert fault["kernels"] == ["after", POKE, "before"]


def test_a_long_list_of_suspects_says_that_it_is_cut():
    launches = " ".join(f"stream launch=k{number}" for number in range(20))
    (fault,) = fence(f"alloc=512 poke=512 {launches} sync").record["faults"]
    assert (fault["kernels"][0], len(fault["kernels"]), fault["more_kernels"]) == ("k19", 8, True)


def test_a_sync_of_another_device_clears_no_suspect():
    steps = "alloc=4096 poke=4096 start=1 sync start=0 launch=innocent sync"
    assert fence(steps, FAKE_DEVICES="2").record["faults"][0]["kernels"] == [POKE]


@pytest.mark.parametrize("wait", ["sync", "stream-sync", "download", "free"])
def test_the_error_that_a_dump_delays_comes_at_the_first_wait(wait):
    done, fault = dumped(f"alloc=512 poke=512 launch=after {wait} sync")
    assert errors(done) == [f"{wait} 700", "sync 700"]
    assert (fault["code"], fault["kernels"]) == (700, [POKE])


@pytest.mark.parametrize(("ending", "flags"), [("", ""), ("reset", ""), ("", "--blocking")])
def test_a_dump_is_read_even_if_the_program_never_waits(ending, flags):
    done, fault = dumped(f"alloc=512 poke=512 {ending}", flags)
    assert errors(done) == (["poke 700"] if flags else [])
    assert fault["access"]["kind"] == "write"


def test_an_assert_keeps_its_code():
    done, fault = dumped("alloc=8 launch=cufault_assert sync sync alloc=8")
    assert errors(done) == ["sync 710", "sync 710", "alloc 710"]
    assert (fault["code"], fault["access"]) == (710, None)


def test_a_write_has_a_line_but_no_thread():
    done, fault = dumped("alloc=512 poke=512 sync")
    lines = [(each["function"], each["file"], each["line"]) for each in fault["device"]["stack"]]
    assert lines == [("load()", "/src/helper.cuh", 7), (POKE, "/src/kernel.cu", 21)]
    assert (fault["block"], fault["thread"], places(fault)) == (None, None, [(512, None, False)])
    assert "in poke at /src/helper.cuh:7: a write of 1 byte" in done.errors


@pytest.mark.parametrize(
    "steps",
    [
        "alloc=8 alloc=4000 gather=3990 alloc=8 sync",
        "alloc=4000 gather=3990 free",
        "tensor=4000 gather=3990 free sync",
        "tensor=4000 gather=3990 free tensor=4000 sync",
        "stream tensor=8 capture tensor=4000 gather=3990 free end-capture replay sync",
    ],
)
def test_a_read_has_the_first_thread_that_is_out_of_bounds(steps):
    done, fault = dumped(steps)
    assert (fault["block"], fault["thread"]) == ([3, 0, 0], [74, 0, 0])
    assert places(fault) == [(4000, 4000, False)]
    assert fault["launch"]["source"] == source_of(FENCE_STEPS.with_name("driver_steps.hpp"), "run")
    assert "a read of 1 byte at offset 4000, just past the end of an allocation" in done.errors


def test_a_guard_page_is_blamed_on_the_allocation_that_the_kernel_was_given():
    _, fault = dumped(f"alloc={2 * MIB} keep=a alloc=8 use=a gather={2 * MIB - 1} sync")
    assert places(fault) == [(2 * MIB, 2 * MIB, False)]


@pytest.mark.parametrize(
    "steps", ["alloc=4000 free peek=8", "on=a alloc-async=4000 peek=8 on=b free-async"]
)
def test_a_use_after_free_has_the_place_of_the_free(steps):
    done, fault = dumped(f"{steps} sync")
    assert (fault["kernels"], places(fault)) == ([PEEK], [(4000, 8, True)])
    assert "inside a freed allocation of 4000 bytes" in done.errors


def test_the_faulting_launch_is_told_from_later_ones_of_its_kernel():
    _, fault = dumped("alloc=16 poke=0 alloc=32 poke=32 alloc=48 poke=0 sync")
    assert places(fault) == [(32, None, False)]


def test_a_fault_in_a_graph_names_its_kernel():
    _, fault = dumped("stream alloc=512 capture peek=0 poke=512 end-capture replay sync")
    assert (fault["kernels"], fault["launch"]["source"]) == ([POKE], source_of(STEPS, "launch"))


def test_the_dump_can_be_turned_off():
    done, fault = dumped("alloc=512 poke=512 sync", "--no-core-dump")
    assert (errors(done), fault["device"]) == (["sync 700"], None)


@pytest.mark.parametrize("flags", ["", "--blocking"])
@pytest.mark.parametrize(("effect", "code"), [("assert", 710), ("illegal-address", 700)])
def test_an_injected_fault_reaches_the_program_and_is_no_finding(flags, effect, code):
    done = fence(
        "alloc=8 poke=0 sync exit=1", f"{flags} --inject launch:{effect}", FAKE_CORE_DUMPS="1"
    )
    assert (errors(done)[-1], findings(done), done.exit_code) == (f"sync {code}", [], 0)


def test_a_fault_that_a_test_expects_is_no_finding():
    steps = "alloc=4004 poke=4004 poke=4016 sync quit"
    done = fence(steps, CUFAULT_FAULT_ORDINAL="0", FAKE_CORE_DUMPS="1")
    assert (errors(done)[0], findings(done), done.exit_code) == ("sync 700", [], 0)


def test_without_guards_a_fault_still_has_its_line():
    done = fence("poke=0 launch=after", "--no-guards", FAKE_CORE_DUMPS="1")
    (fault,) = done.record["faults"]
    assert (done.exit_code, done.record["fenced"], fault["kernels"]) == (1, 0, [POKE])
    assert fault["device"]["source"] == {"file": "/src/helper.cuh", "line": 7}
    assert fault["launch"]["source"] == source_of(STEPS, "launch")


def test_without_guards_an_overrun_in_mapped_memory_passes():
    done = fence("alloc=512 poke=512 sync", "--no-guards")
    assert (done.exit_code, done.record["options"]["guards"], findings(done)) == (0, False, [])
