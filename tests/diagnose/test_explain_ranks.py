"""Jobs of several ranks: which one is behind, and asserts that their output tears apart."""

import random

import pytest
from explaining import TRIGGERED, assert_line, findings, only

OOM = "CUDA out of memory. Tried to allocate 2.00 GiB.\n"


def prefix(rank):
    return f"[rank{rank}]:[E609 14:20:31.118204331 ProcessGroupNCCL.cpp:9] "


def timeout(rank, number=70, operation="ALLREDUCE", elements=64):
    return (
        f"{prefix(rank)}[Rank {rank}] Watchdog caught collective operation timeout: WorkNCCL("
        f"SeqNum={number}, OpType={operation}, NumelIn={elements}, NumelOut={elements}, "
        "Timeout(ms)=1800000) ran for 1800020 milliseconds before timing out.\n"
    )


def progress(rank, enqueued, completed, group="0(default_pg)"):
    return (
        f"{prefix(rank)}[PG ID 0 PG GUID {group} Rank {rank}] Received a dump signal due to a "
        f"collective timeout. Last enqueued NCCL work: {enqueued}, last completed NCCL work: "
        f"{completed}.\n"
    )


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([timeout(2), timeout(1)], "Silent: rank 0, with"),
        ([timeout(rank) for rank in (0, 1, 2, 6, 7)], "Silent: ranks 3-5, with"),
        ([timeout(1).replace("SeqNum=70, ", "")], "rank 1 waited in a collective (ALLREDUCE)"),
        ([timeout(0), timeout(1)], "look at any higher rank"),
        ([timeout(0), timeout(1, 69), timeout(2)], "rank 1, still in collective 69"),
        ([timeout(0), timeout(1, operation="BROADCAST")], "but BROADCAST of 64 on rank 1"),
        ([timeout(0), timeout(1, elements=8)], "but ALLREDUCE of 8 on rank 1"),
        ([timeout(0, 70, "ALLTOALL_BASE"), timeout(1, 70, "ALLTOALL_BASE", 8)], "any higher rank"),
        ([timeout(0), progress(0, 72, 69), progress(1, 69, 69)], "Behind: rank 1, which never"),
        ([progress(0, 1, -1), progress(1, -1, -1)], "rank 1, which never started collective 1."),
        ([timeout(1), progress(1, 72, 69), progress(0, 5, 5, "3")], "Silent: rank 0"),
    ],
)
def test_a_timeout_names_the_rank_to_look_at(lines, words):
    assert words in only("".join(lines))["cause"]


def test_the_ranks_may_have_a_log_each(tmp_path):
    for rank in range(4):
        (tmp_path / f"{rank}.log").write_text("saving\n" if rank == 2 else timeout(rank))
    assert "Silent: rank 2," in only(b"", *tmp_path.glob("*.log"))["cause"]


@pytest.mark.parametrize(("time", "is_cause"), [("13:50:25", True), ("13:20:00", False)])
def test_a_ranks_error_is_the_cause_if_the_wait_began_with_it(time, is_cause):
    found = findings(f"2026-06-09 {time} {OOM}" + timeout(1))
    assert (found[0]["code"] == 2, found[1]["echo_of"] == 0) == (is_cause, is_cause)


def test_a_failed_gpu_is_the_cause_of_a_timeout_on_another_host():
    log = "Jun 09 13:50:25 n1 kernel: NVRM: Xid (PCI:0000:c1:00): 79, pid=7\n"
    log += f"Jun 09 14:20:31 n2 python[7]: {timeout(9)}"
    log += "Jun 09 14:20:32 n3 python[7]: ncclRemoteError: A call failed\n"
    assert [(each["xid"], each["echo_of"]) for each in findings(log)] == [
        (79, None),
        (None, 0),
        (None, 0),
    ]


def fields_of_assert(condition, thread):
    """The pieces that the driver writes one at a time."""
    place = ["../aten/src/cuda/Loss.cu", ":250", ": loss_kernel", ": block: [0", ",0", ",0"]
    index = [f"], thread: [{thread}", ",0", ",0"]
    return [*place, *index, f"] Assertion `{condition}", "` failed.\n"]


def shuffled_asserts(seed, ranks, threads, condition):
    generator = random.Random(seed)
    streams = [
        [field for thread in range(threads) for field in fields_of_assert(condition, thread)]
        for _ in range(ranks)
    ]
    turns = [rank for rank, stream in enumerate(streams) for _ in stream]
    generator.shuffle(turns)
    return "".join(streams[rank].pop(0) for rank in turns)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("ranks", "threads"), [(2, 1), (2, 40), (8, 32)])
def test_asserts_that_are_shuffled_together_are_one_finding(seed, ranks, threads):
    finding = only(shuffled_asserts(seed, ranks, threads, "t >= 0 && t < n_classes") + TRIGGERED)
    assert (finding["title"], finding["count"]) == (
        "a class label is out of range",
        ranks * threads,
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_shuffled_assert_of_ones_own_is_quoted_whole(seed):
    finding = only(shuffled_asserts(seed, 4, 16, "depth < limit"))
    assert finding["title"] == "the assert `depth < limit` failed"


@pytest.mark.parametrize("cut", range(12, 30, 3))
def test_another_ranks_line_may_land_in_the_condition(cut):
    line = assert_line("row < height && col < width")
    finding = only(line[:-cut] + "[rank1] step 7 loss 0.3\n" + line[-cut:] + line)
    assert (finding["title"], finding["count"]) == (
        "the assert `row < height && col < width` failed",
        2,
    )
    assert finding["source"] == {"kernel": "loss", "file": "Loss.cu", "line": 31}


def test_an_assert_that_the_log_cuts_short_is_still_known():
    assert "embedding" in only(assert_line("srcIndex < srcSelectDimSize")[:-10])["title"]


def test_whole_asserts_that_begin_alike_stay_apart():
    assert len(findings(assert_line("i < n") + assert_line("i < n && j < m / 2"))) == 2
