"""A framework's tensors, which come from the fence's cache in place of the framework's pool."""

import pytest
from driver_programs import STEPS, recorded, source_of
from fence_runs import FENCE_STEPS, MIB, PEEK, POKE, errors, fence, findings, unfenced, writes
from programs import SUITES

NOT_READY = "query 600"


def passes(done):
    return (done.exit_code, errors(done), findings(done)) == (0, [], [])


def reuses(done):
    return [line == "reused" for line in done.lines if line in ("reused", "fresh")]


def used_mib(done):
    return [int(line.split()[-1]) for line in done.lines if line.startswith("used MiB")]


def test_pools_are_turned_off_unless_they_are_to_be_kept():
    steps = "variable=PYTORCH_NO_CUDA_MEMORY_CACHING variable=XLA_PYTHON_CLIENT_ALLOCATOR"
    assert [line.split("=")[1] for line in fence(steps).lines[::2]] == ["1", "cuda_async"]
    assert [line.split("=")[1] for line in fence(steps, "--keep-pools").lines[::2]] == ["", ""]


def test_a_free_does_not_wait_and_one_stream_reuses_the_memory():
    done = fence("tensor=4004 keep=a fill=1 expect=1 free tensor=4004 overlap=a fill=2 query sync")
    assert (reuses(done), errors(done), done.exit_code) == ([True], [NOT_READY], 0)


def test_a_tensor_that_is_never_freed_is_no_leak():
    assert passes(fence("tensor=8 jax=8", "--fail-on-leaks"))


def test_jax_gets_the_alignment_that_it_needs():
    assert "aligned to 256" in fence("jax=4 alignment").lines


def test_an_overrun_of_a_reused_tensor_is_found():
    steps = "tensor=4004 fill=1 free tensor=4004 poke={} free sync"
    done = fence(steps.format(4004))
    assert writes(done) == [(POKE, 4004, 4004)]
    assert (
        done.record["slack_writes"][0]["stack"][1]["line"]
        == source_of(FENCE_STEPS, "tensor")["line"]
    )
    assert [fault["kernels"] for fault in fence(steps.format(4016)).record["faults"]] == [[POKE]]


def test_a_write_beside_a_cached_tensor_is_found_at_exit():
    assert writes(fence("tensor=4004 hidden-poke=4004 free")) == [(None, 4004, 4004)]


@pytest.mark.parametrize("first", ["expect", "hidden-expect"])
@pytest.mark.parametrize("second", ["fill", "hidden-fill"])
@pytest.mark.parametrize(
    ("between", "is_reused"),
    [
        ("on=b launch=other tensor=4004", False),
        ("on=b after=a launch=other tensor=4004", True),
        ("tensor=4004 on=b", True),  # The fence takes it for stream a's, and makes b wait.
        ("tensor=4004 keep=new tensor=8 fill=3 use=new on=b", True),
    ],
)
def test_another_stream_does_not_overwrite_what_is_still_read(first, second, between, is_reused):
    done = fence(
        f"on=a tensor=4004 keep=old fill=1 stream-sync {first}=1 free "
        f"{between} overlap=old {second}=2 stream-sync sync"
    )
    assert passes(done)
    assert reuses(done) == [is_reused]


def test_a_use_on_another_stream_that_is_not_in_the_arguments_is_waited_for():
    done = fence(
        "on=a tensor=4004 keep=old fill=1 on=b after=a hidden-expect=1 free on=a launch=other "
        "tensor=4004 overlap=old fill=2 stream-sync sync"
    )
    assert (passes(done), reuses(done)) == (True, [False])


def test_such_a_first_use_waits_however_many_newer_tensors_are_unused():
    sizes = range(1, 41)
    done = fence(
        "on=a tensor=4004 keep=old fill=1 stream-sync "
        + "".join(f"tensor={size} fill=1 free " for size in sizes)
        + "use=old expect=1 free tensor=4004 overlap=old keep=new "
        + "".join(f"tensor={size} " for size in sizes)
        + "launch=other use=new on=b hidden-fill=2 stream-sync sync"
    )
    assert (passes(done), reuses(done)) == (True, [True])


def churn_on_two_streams(reader):
    """Stream a runs far ahead of b, so that the cache has to hand out what b may still read."""
    step = f"on=a launch=other tensor={2 * MIB} fill={{0}} on=b after=a {reader} free "
    return fence("".join(step.format(value) for value in range(1, 60)) + "on=a stream-sync memory")


def test_a_full_cache_makes_a_stream_wait_for_such_a_use():
    done = churn_on_two_streams("hidden-expect={0}")
    assert passes(done)
    assert used_mib(done)[0] < 80


def test_no_stream_is_made_to_wait_for_a_collective_that_was_not_given_the_tensor():
    step = f"on=a tensor={2 * MIB} fill=1 on=b launch=ncclKernel free "
    done = fence(step * 60 + "on=a stream-sync on=b query")
    assert (done.exit_code, errors(done)) == (0, [NOT_READY])


def test_memory_that_such_a_collective_may_be_reading_is_not_reused():
    step = f"on=a tensor={2 * MIB} overlap=first fill=1 on=b launch=ncclKernel free "
    done = fence(step.replace("overlap", "keep") + step * 60 + "sync")
    assert (passes(done), set(reuses(done))) == (True, {False})


def test_changing_sizes_take_bounded_memory_and_raise_no_alarm():
    sizes = [MIB + 1000 * step + 1 for step in (*range(0, 200, 2), *range(199, 0, -2))]
    done = fence(" ".join(f"tensor={size} fill=1 expect=1 free" for size in sizes) + " memory")
    assert passes(done)
    assert used_mib(done)[0] < 80


def test_a_resized_tensor_has_redzones():
    steps = " ".join(f"tensor={MIB + 16 * step} fill=1 free" for step in range(40))
    assert writes(fence(f"{steps} tensor={MIB + 4} poke=-1")) == [(POKE, MIB + 4, -1)]


@pytest.mark.parametrize(("seed", "threads"), [(1, 1), (2, 1), (3, 1), (4, 4)])
def test_a_random_program_keeps_its_data_in_bounded_memory(seed, threads):
    done = recorded("fence", [], [SUITES / "tensor_churn", seed, threads])
    assert (done.exit_code, findings(done)) == (0, []), done.errors
    tensors, device = map(int, done.output.split())
    assert device <= 3 * tensors + 200


@pytest.mark.parametrize("scene", ["reuse", "fork"])
def test_a_second_thread_changes_no_data_and_blocks_no_child(scene):
    done = recorded("fence", [], [SUITES / "tensor_races", scene])
    assert (done.exit_code, done.lines) == (0, ["0"]), done.errors


def test_small_tensors_are_packed_between_redzones():
    done = fence("times=1000 tensor=16 memory tensor=16 tensor=16 tensor=16 poke=16 poke=-1")
    assert (done.record["fenced"], unfenced(done)) == (66, {"small": 937})
    assert used_mib(done)[0] < 2 * 66
    assert writes(done) == [(POKE, 16, 16)]


def test_the_cache_is_released_when_memory_runs_out():
    done = fence(
        f"tensor={20 * MIB} fill=1 expect=1 free tensor={50 * MIB} free cublas={60 * MIB} free "
        f"tensor={70 * MIB}",
        FAKE_FREE_MIB="64",
    )
    assert (errors(done), findings(done)) == (["tensor 2"], [])
    assert (done.record["fenced"], unfenced(done)) == (2, {"library": 1})


def test_cached_pages_do_not_use_up_the_limit_on_waste():
    done = fence(" ".join(f"tensor={size} free" for size in range(1, 20)), "--max-extra 8")
    assert (done.exit_code, done.record["fenced"], unfenced(done)) == (0, 19, {})


def test_a_free_after_a_fault_succeeds():
    assert errors(fence("tensor=16 poke=16 sync free")) == ["sync 700"]


def test_a_double_free_fails():
    assert errors(fence("tensor=16 free free")) == ["free 1"]


def test_only_without_reuse_a_use_after_free_faults():
    steps = "tensor=16 free peek=0 sync"
    assert passes(fence(steps))
    (fault,) = fence(steps, "--no-reuse").record["faults"]
    assert fault["kernels"] == [PEEK]
    assert fault["allocations"][0]["freed"] is not None


def test_it_also_faults_if_the_user_has_turned_pytorchs_pool_off():
    done = fence("tensor=16 free peek=0 sync", PYTORCH_NO_CUDA_MEMORY_CACHING="1")
    assert (done.exit_code, done.record["options"]["reuse"]) == (1, False)


def test_a_reset_empties_the_cache():
    done = fence("tensor=16 keep=a fill=1 free tensor=32 reset start=0 tensor=16 overlap=a fill=1")
    assert (passes(done), reuses(done)) == (True, [False])


def test_a_capture_allocates_and_reuses_its_own_tensors():
    done = fence(
        "stream capture tensor=4004 keep=a fill=1 expect=1 free tensor=4004 overlap=a fill=2 "
        "end-capture replay replay expect=2 sync"
    )
    assert (passes(done), reuses(done)) == (True, [True])


def test_a_capture_does_not_take_a_tensor_that_is_still_read():
    done = fence(
        "on=a tensor=4004 keep=old fill=1 expect=1 free on=b "
        "capture tensor=4004 overlap=old fill=2 end-capture replay stream-sync sync"
    )
    assert (passes(done), reuses(done)) == (True, [False])


def test_a_capture_first_waits_for_the_earlier_work_of_a_reused_tensor():
    done = fence(
        "on=a tensor=4004 keep=old fill=1 expect=1 free tensor=4004 overlap=old on=b "
        "capture fill=2 end-capture replay stream-sync sync"
    )
    assert (passes(done), reuses(done)) == (True, [True])


def test_an_overrun_inside_a_graph_names_its_kernel():
    done = fence("stream capture tensor=4004 fill=1 poke=4004 peek=0 free end-capture replay sync")
    assert (errors(done), writes(done)) == ([], [(POKE, 4004, 4004)])
    assert done.record["slack_writes"][0]["launch"]["source"] == source_of(STEPS, "launch")


@pytest.mark.parametrize("start", ["capture tensor=4004", "tensor=4004 capture"])
def test_a_graphs_memory_is_not_reused_until_the_graph_is_destroyed(start):
    done = fence(
        f"stream {start} keep=a fill=1 end-capture free tensor=4004 overlap=a fill=2 replay "
        "expect=2 destroy-graph tensor=4004 overlap=a fill=3 expect=3 sync"
    )
    assert (passes(done), reuses(done)) == (True, [False, True])


def test_a_destroyed_graphs_last_launch_keeps_its_memory_from_other_streams():
    done = fence(
        "on=a capture tensor=4004 keep=a fill=1 free end-capture replay destroy-graph "
        "on=b launch=other tensor=4004 overlap=a fill=2 stream-sync on=a stream-sync on=b expect=2"
    )
    assert (passes(done), reuses(done)) == (True, [False])


def test_a_fill_that_another_stream_has_queued_does_not_wipe_out_an_overrun():
    done = fence(
        "alloc=64 keep=other on=a tensor=209000000 peek=0 sync free tensor=208990004 keep=new "
        "use=other peek=0 on=b use=new poke=208990004 stream-sync sync"
    )
    assert writes(done) == [(POKE, 208990004, 208990004)]


LARGE = 209_000_000  # So that the cache reuses it at another size.


@pytest.mark.parametrize(
    "then", ["fill=1", "on=b hidden-fill=1", "on=b launch=ncclKernel", "free", "free tensor={0}"]
)
@pytest.mark.parametrize("size", [LARGE - 10_000, LARGE + 10_000])
def test_a_write_by_an_address_from_memory_outlasts_a_reuse_at_another_size(size, then):
    done = fence(
        f"on=a tensor={LARGE} keep=old hidden-poke=-1 free tensor={size} overlap=old "
        f"{then.format(size + 64)} sync"
    )
    assert (reuses(done), writes(done)) == ([True], [(None, LARGE, -1)])


@pytest.mark.parametrize("before", ["", "launch=other", "on=c launch=ncclKernel"])
def test_a_larger_tensors_data_is_not_taken_for_such_a_write(before):
    done = fence(
        f"on=a tensor={LARGE} keep=old fill=1 free tensor={LARGE + 10_000} overlap=old "
        f"{before} on=b hidden-fill=2 stream-sync expect=2 sync"
    )
    assert (passes(done), reuses(done)) == (True, [True])
