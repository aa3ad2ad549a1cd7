"""`cufault fence` and the fence detector, against the fake driver."""

import json
import re
import signal
from pathlib import Path

import pytest
import schemas
from driver_programs import (
    DRIVER,
    HOSTILE,
    LOOKUP,
    STEPS,
    cufault,
    interrupted,
    is_inert,
    needs_plain_shim,
    place_of,
    read_record,
    recorded,
    source_of,
    with_driver,
)
from fence_runs import MIB, PEEK, POKE, fence, findings, unfenced, without_cufault
from programs import run


@pytest.mark.parametrize("flags", ["", "--side start", "--align 1 --blocking --fail-on-leaks"])
def test_a_correct_program_sees_no_difference(flags):
    steps = (
        "alloc=4000 upload poke=0 poke=3999 download range=100 free alloc=0 "
        "pitched=100 poke=1535 free alloc=99999999999"
    )
    done = fence(steps, flags)
    assert done.lines == without_cufault(steps)
    assert (done.exit_code, done.record["fenced"], findings(done)) == (0, 2, [])
    assert (unfenced(done), done.record["checked_at_exit"]) == ({}, True)


@pytest.mark.parametrize(
    ("steps", "flags", "kernel"),
    [
        ("alloc=4096 poke=4096", "", POKE),
        ("alloc=4096 peek=4096", "", PEEK),
        ("alloc=4000 peek=4000", "", PEEK),
        ("alloc=4001 peek=4001", "--align 1", PEEK),
        (f"alloc={2 * MIB} peek=-1", "", PEEK),
        ("alloc=4000 peek=-1", "--side start", PEEK),
        ("pitched=100 poke=1536", "", POKE),
        ("alloc=4000 free peek=0", "", PEEK),
        ("stream alloc-async=4000 free-async peek=0", "", PEEK),
    ],
)
def test_a_stray_access_that_would_go_unseen_faults(steps, flags, kernel):
    assert without_cufault(f"{steps} sync")[-1] == "sync 0"
    done = fence(f"{steps} sync", flags)
    assert (done.exit_code, done.lines[-1], findings(done)) == (1, "sync 700", ["faults"])
    (fault,) = done.record["faults"]
    assert (fault["code"], fault["kernels"]) == (700, [kernel])
    assert (fault["function"], fault["source"]) == ("cuCtxSynchronize", source_of(STEPS, "sync"))
    assert f"cudaErrorIllegalAddress in {kernel[:4]}" in done.errors


@pytest.mark.parametrize("ending", ["", "reset", "release"])
def test_a_fault_that_the_program_never_asks_about_is_found(ending):
    done = fence(f"alloc=512 poke=512 {ending}")
    (fault,) = done.record["faults"]
    assert (done.exit_code, done.record["program"]["status"]) == (1, 0)
    assert (fault["function"], fault["kernels"]) == (None, [POKE])


@pytest.mark.parametrize("alignment", [1, 16, 512, 4096])
def test_allocations_are_aligned_as_asked_and_no_more(alignment):
    done = fence("alloc=1 alignment free", f"--align {alignment}")
    assert f"aligned to {alignment}" in done.lines


def test_an_allocation_with_only_redzones_is_aligned_too():
    done = fence("managed=1 alignment managed=1 alignment managed=1 alignment", "--align 4096")
    alignments = [int(line.split()[-1]) for line in done.lines if line.startswith("aligned")]
    assert [each % 4096 for each in alignments] == [0, 0, 0]


def test_a_stream_ordered_free_lets_earlier_work_finish():
    done = fence("stream alloc-async=4000 poke=3999 free-async sync", "--fail-on-leaks")
    assert (done.exit_code, done.record["fenced"], done.lines[-1]) == (0, 1, "sync 0")


def test_a_double_free_fails_as_it_would_have():
    steps = "alloc=8 free free free-async"
    assert (
        fence(steps).lines
        == without_cufault(steps)
        == ["alloc 0", "free 0", "free 1", "free-async 1"]
    )


def test_leaks_are_summed_by_site_and_fail_only_if_asked():
    steps = "alloc=100 alloc=200 alloc=400 free alloc-async=1000"
    done = fence(steps)
    assert [(leak["count"], leak["bytes"], leak["source"]) for leak in done.record["leaks"]] == [
        (1, 1000, source_of(STEPS, "alloc-async")),
        (2, 300, source_of(STEPS, "alloc")),
    ]
    assert f"leaked 300 bytes in 2 allocations from {place_of(STEPS, 'alloc')}" in done.errors
    assert (done.exit_code, fence(steps, "--fail-on-leaks").exit_code) == (0, 1)


def test_a_reset_leaks_what_was_live_and_the_fence_goes_on():
    done = fence("alloc=100 reset start=0 alloc=4004 poke=4004 free")
    assert [leak["bytes"] for leak in done.record["leaks"]] == [100]
    assert [write["bytes"] for write in done.record["slack_writes"]] == [4004]
    assert fence("alloc=100 reset start=0 peek=0 sync").lines[-1] == "sync 700"


def test_releasing_a_context_that_has_another_user_keeps_its_memory():
    done = fence("start=0 alloc=100 release poke=0 free")
    assert (done.exit_code, done.lines[-1], findings(done)) == (0, "free 0", [])


def test_a_child_process_is_fenced_and_a_fork_reports_nothing_twice():
    done = fence("alloc=100 fork child=alloc=4004,poke=4004,free")
    assert [leak["bytes"] for leak in done.record["leaks"]] == [100]
    assert [write["bytes"] for write in done.record["slack_writes"]] == [4004]
    assert (done.record["fenced"], done.record["checked_at_exit"]) == (2, True)


def test_each_of_many_calls_gets_its_own_stack():
    done = fence(
        " ".join(["alloc=1 alloc-async=10 times=2 alloc=100 times=2 alloc-async=1000"] * 5)
    )
    leaks = [
        (each["bytes"], each["source"], "repeat(" in each["stack"][1]["function"])
        for each in done.record["leaks"]
    ]
    plain, on_stream = source_of(STEPS, "alloc"), source_of(STEPS, "alloc-async")
    assert leaks == [
        (10000, on_stream, True),
        (1000, plain, True),
        (50, on_stream, False),
        (5, plain, False),
    ]


def test_threads_allocate_at_once():
    done = fence("threads=4 times=100 alloc=10")
    assert (done.lines, done.record["fenced"]) == ([], 400)
    assert [(leak["count"], leak["bytes"]) for leak in done.record["leaks"]] == [(400, 4000)]


def test_functions_that_a_program_looks_up_are_fenced_too():
    done = recorded("fence", [], [LOOKUP, "libcuda.so.1", "per-thread"])
    assert [leak["source"] for leak in done.record["leaks"]] == [source_of(LOOKUP, "alloc")]


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ("alloc=8 start=1 peer", 0),
        ("start=1 peer start=0 alloc=8 start=1", 0),
        ("alloc=8 start=1", 1),
    ],
)
def test_a_peer_reaches_fenced_memory_once_it_has_access(steps, code):
    done = fence(f"{steps} poke=0 sync", FAKE_DEVICES="2")
    assert (done.exit_code, done.lines[-1]) == (code, "sync 700" if code else "sync 0")


@pytest.mark.parametrize(
    ("flags", "variables"), [("--max-extra 20", {}), ("", {"FAKE_FREE_MIB": "80"})]
)
def test_small_allocations_go_unfenced_before_they_fill_the_card(flags, variables):
    done = fence(f"times=1000 alloc=16 alloc={2 * MIB} poke={2 * MIB} sync", flags, **variables)
    assert done.lines == ["alloc 0", "poke 0", "sync 700"]  # Whole pages waste nothing.
    assert (done.record["fenced"], unfenced(done)) == (11, {"no_room": 990})
    assert "--max-extra" in done.errors


def test_a_run_with_allocations_left_out_for_lack_of_room_is_no_pass():
    assert fence("alloc=16 alloc=16", "--max-extra 2").exit_code == 3


def test_freed_pages_make_room_again():
    done = fence(" ".join(["alloc=16 free"] * 30), "--max-extra 2")
    assert (done.record["fenced"], unfenced(done)) == (30, {})


def test_an_allocation_that_just_fits_does_not_fail_for_the_fence():
    steps = f"alloc={64 * MIB - 1000} free"
    assert without_cufault(steps, FAKE_FREE_MIB="64") == ["alloc 0", "free 0"]
    assert fence(steps, FAKE_FREE_MIB="64").lines == ["alloc 0", "free 0"]


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"FAKE_MPS": "1"}, "mps"),
        ({"FAKE_NO_VIRTUAL_MEMORY": "1"}, "unsupported"),
    ],
)
def test_with_nothing_fenced_nothing_was_tested(variables, reason):
    done = fence("alloc=512 poke=512 free", **variables)
    assert done.lines == ["alloc 0", "poke 0", "free 0"]
    assert (done.exit_code, done.record["fenced"], unfenced(done)) == (3, 0, {reason: 1})
    assert "could not fence 1 allocation" in done.errors


def test_a_failure_that_the_fence_causes_is_not_blamed_on_the_program():
    done = fence("alloc=8 share exit=1")
    assert done.exit_code == 4
    assert "cannot be shared with another process" in done.reason


def test_a_failed_export_that_the_program_does_without_is_only_a_note():
    done = fence("alloc=8 share free")
    assert (done.exit_code, done.lines[1]) == (0, "share 1")
    assert "--except" in done.errors
    assert fence("alloc=8 share poke=8 free exit=1").exit_code == 1


def test_memory_that_is_left_alone_can_be_shared_right_after_a_padded_allocation():
    assert fence("pooled=512 cublas=512 share").lines[-1] == "share 0"


def test_the_allocations_that_it_advises_to_leave_out_can_then_be_shared():
    steps = "alloc=8 share alloc-async=8"
    advice = " ".join(fence(f"{steps} exit=1").reason.split()[-2:])
    done = fence(steps, f"{advice} --blocking")
    assert done.lines == without_cufault(steps)
    assert (done.exit_code, done.record["fenced"], unfenced(done)) == (0, 1, {"excepted": 1})


@pytest.mark.parametrize(
    ("ending", "code", "is_checked"), [("exit=5", 1, True), ("abort", 1, False), ("quit", 3, False)]
)
def test_the_programs_own_end_is_reported(ending, code, is_checked):
    done = fence(f"alloc=8 {ending}")
    assert (done.exit_code, done.record["checked_at_exit"]) == (code, is_checked)
    assert ("unchecked" in done.errors) != is_checked


def test_a_hang_with_gpu_work_pending_is_told_from_a_finding():
    done = fence("alloc=8 launch=spin sync", "--timeout 2", FAKE_ENDLESS_KERNEL="spin")
    assert (done.exit_code, done.record["program"]["ending"]) == (4, "timed_out")


def test_an_interrupt_keeps_the_findings_so_far():
    steps = ("alloc=4004", "poke=4004", "free", "hang")
    assert interrupted(signal.SIGINT, "fence", "--json", "record.json", "--", STEPS, *steps) == 130
    record = read_record()
    assert (record["complete"], len(record["slack_writes"])) == (False, 1)


def test_a_hostile_kernel_name_stays_text():
    done = recorded(
        "fence", [], [STEPS, "alloc=512", f"launch={HOSTILE}", "poke=512", "sync"], FAKE_NO_JIT="1"
    )
    assert r"\x1b[2J" in done.errors
    assert is_inert(done.errors)


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("--side both", "end or start"),
        ("--align 24", "a power of two"),
        ("--align 0", "4096"),
        ("--align 8192", "4096"),
        ("--max-extra -1", "--max-extra"),
        ("--min-coverage 101", "100"),
    ],
)
def test_bad_flags_are_refused_before_the_program_runs(flags, why):
    done = cufault("fence", *flags.split(), "--", STEPS, "sync")
    assert (done.returncode, done.stdout) == (2, "")
    assert why in done.stderr


FAULTS = {"error": 700, "point": "sync", "sticky": 1}
SILENT = {"point": "none"}


@needs_plain_shim
@pytest.mark.parametrize(
    ("mistake", "expected", "variables", "verdict"),
    [
        ("peek=4096", FAULTS, {}, "pass"),
        ("peek=-1", FAULTS, {}, "pass"),  # Only the second run, fenced at the start, sees it.
        ("poke=4000", SILENT | {"finding": "slack_written"}, {}, "pass"),
        ("peek=4000", FAULTS, {}, "missed"),
        ("peek=4096", FAULTS, {"FAKE_NO_VIRTUAL_MEMORY": "1"}, "skip"),
    ],
)
def test_the_detector_fences_a_case_on_both_sides(
    fake_suite, mistake, expected, variables, verdict
):
    suite = fake_suite(
        {"memory/case": {"mistake": mistake, "expected": expected}},
        source="fake_fenced_suite.py",
        program=str(STEPS),
        libcuda=str(DRIVER),
    )
    done = run("--suite", suite, "--detector", "fence", env=with_driver(**variables))
    schemas.validate(done.record)
    assert done.verdicts == {"memory/case": verdict}, done.console


@needs_plain_shim
@pytest.mark.parametrize("scope", ["environment", "faulty_environment"])
def test_the_detector_adds_the_shim_to_what_a_case_preloads(fake_suite, scope):
    case = {"mistake": "peek=4096", "expected": FAULTS, scope: "LD_PRELOAD=libm.so.6"}
    suite = fake_suite(
        {"memory/case": case},
        source="fake_fenced_suite.py",
        program=str(STEPS),
        libcuda=str(DRIVER),
    )
    done = run("--suite", suite, "--detector", "fence", env=with_driver())
    assert done.verdicts == {"memory/case": "pass"}, done.console
    seen = json.loads(Path(f"{suite}.fault").read_text())
    assert re.fullmatch(r"libm\.so\.6:\S+/libcuda\.so\.1", seen["LD_PRELOAD"])
    assert seen["ASAN_OPTIONS"].startswith("verify_asan_link_order=0")
    command = done.results["memory/case"]["attempts"][0]["fault"]["command"]
    assert "LD_PRELOAD=libm.so.6 " in command
    assert "ASAN_OPTIONS" not in command
