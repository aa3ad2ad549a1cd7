"""What the driver's own memory can do, and so the fence's must too."""

import pytest
from fence_runs import errors, fence, findings, without_cufault


def test_a_stream_ordered_allocation_is_on_its_streams_device():
    steps = "start=1 stream start=0 alloc-async=4000 device start=1 poke=0 free-async sync"
    done = fence(steps, FAKE_DEVICES="2")
    assert done.lines == without_cufault(steps, FAKE_DEVICES="2")
    assert ("device is 1" in done.lines, done.record["fenced"], done.exit_code) == (True, 1, 0)


@pytest.mark.parametrize(
    ("steps", "failed"),
    [
        ("alloc-async=8 start=1 pool-access=0", []),
        ("start=1 pool-access=0 start=0 alloc-async=8 start=1", []),
        ("alloc-async=8 start=1 pool-access=1", ["sync 700"]),
    ],
)
def test_a_peer_with_access_to_the_pool_reaches_the_memory(steps, failed):
    assert errors(fence(f"{steps} poke=0 sync", FAKE_DEVICES="2")) == failed


@pytest.mark.parametrize("has_rdma", ["0", "1"])
def test_a_network_card_reaches_the_memory_where_it_can(has_rdma):
    done = fence("alloc=8 rdma", FAKE_RDMA=has_rdma)
    assert (done.lines[1], done.record["fenced"]) == (f"rdma is {has_rdma}", 1)


def test_synchronous_memory_operations_are_set_for_the_context_instead():
    assert fence("alloc=8 sync-memops").lines[1:] == ["context flags 0x80", "sync-memops 0"]
    assert fence("managed=8 sync-memops").lines[1:] == ["context flags 0", "sync-memops 0"]


@pytest.mark.parametrize("ending", ["destroy-texture free", "free launch=other destroy-texture"])
def test_a_texture_reads_what_earlier_kernels_wrote(ending):
    done = fence(f"alloc=4000 texture fill=1 fetch=1 fill=2 fetch=2 {ending} sync")
    assert (done.exit_code, errors(done), findings(done)) == (0, [], [])


def test_a_texture_that_would_have_been_misaligned_is_still_refused():
    steps = "alloc=4000 part=16,64 texture"
    assert fence(steps).lines == without_cufault(steps) == ["alloc 0", "part 0", "texture 1"]


def test_a_graph_beside_such_a_texture_asks_for_more_alignment():
    steps = "stream alloc=4000 texture capture fill=1 end-capture replay sync"
    done = fence(steps)
    assert (done.exit_code, done.reason.split()[-2:]) == (4, ["--align", "512"])
    assert fence(steps, "--align 512").exit_code == 0


def test_a_release_that_leaves_other_users_does_not_wait():
    steps = "start=0 alloc=64 on=a launch=spin release quit"
    done = fence(steps, "--timeout 20", FAKE_ENDLESS_KERNEL="spin")
    assert (done.lines[-1], done.record["program"]["status"]) == ("release 0", 0)
