"""fence over the real driver. bench/fence/measure.py has the programs that use a framework."""

import pytest
from programs import PACKAGE, SUITES, environment, execute
from real_driver_programs import OK, USER, lines_with, plain_steps, run_under

STRAY = SUITES / "fence_user"
ILLEGAL = "cudaErrorIllegalAddress"


@pytest.fixture
def fence(cufault):
    return lambda scenario, *flags, program=USER: run_under(
        cufault, "fence", *flags, "--timeout=20", "--", program, scenario
    )


def line_of(mark):
    (line,) = lines_with(f"// @{mark}", "tests/suites/fence_user.cu")
    return line


def lines_in(place):
    return [frame["line"] for frame in place["stack"]]


def short_names(kernels):
    return [kernel.split("::")[-1].split("(")[0] for kernel in kernels]


@pytest.mark.parametrize("scenario", ["steps", "threads", "graph", "pinned", "free_while_busy"])
@pytest.mark.parametrize("side", ["end", "start"])
def test_it_raises_no_false_alarm(fence, scenario, side):
    done = fence(scenario, f"--side={side}")
    assert (done.exit_code, done.failed, done.record["leaks"]) == (0, {}, [])
    assert done.steps == plain_steps(scenario)


@pytest.mark.parametrize("scenario", ["texture", "managed", "named_pool"])
def test_other_kinds_of_memory_still_work(fence, scenario):
    done = fence(scenario, program=STRAY)
    assert (done.exit_code, done.failed, done.record["coverage"]["percent"]) == (0, {}, 100)
    assert done.steps == plain_steps(scenario, STRAY)


def test_a_copy_past_the_end_is_refused_as_by_the_driver(fence):
    done = fence("copy_one_past")
    assert done.failed == dict.fromkeys(["long_upload", "long_download"], "cudaErrorInvalidValue")
    assert done.steps == plain_steps("copy_one_past")


def test_memory_for_another_process_is_left_out_as_advised(cufault, fence):
    refused = execute(cufault, "fence", "--", USER, "share", env=environment())
    (advice,) = (line for line in refused.stderr.splitlines() if "--except" in line)
    assert refused.returncode == 0  # The program goes on without IPC.
    done = fence("share", *advice.split()[-2:])
    assert (done.exit_code, done.failed) == (0, {})  # Its other allocation is fenced.
    assert [(each["reason"], each["count"]) for each in done.record["unfenced"]] == [
        ("excepted", 1)
    ]


@pytest.mark.parametrize(
    ("program", "words", "offset", "kernel"),
    [
        (USER, "one_past --align=512", 4000, "write_at"),
        (USER, "one_before", -1, "write_at"),
        (STRAY, "managed_past", 4000, "fill"),
        (STRAY, "managed_before", -1, "fill"),
        (STRAY, "named_pool_past", 4000, "fill"),
        (STRAY, "redzone_in_graph", 4004, "fill"),
    ],
)
def test_a_write_to_a_redzone_names_its_kernel(fence, program, words, offset, kernel):
    done = fence(*words.split(), program=program)
    (write,) = done.record["slack_writes"]
    assert (done.exit_code, write["offset"]) == (1, offset)
    assert short_names([write["kernel"]]) == [kernel]


@pytest.mark.parametrize("mode", [[], ["--blocking"], ["--no-core-dump"]], ids=str)
@pytest.mark.parametrize(
    ("scenario", "flags"),
    [
        ("one_past", []),
        ("one_before", ["--side=start"]),
        ("use_after_free", []),
        ("use_after_free_async", []),
    ],
)
def test_a_silent_access_becomes_a_fault_that_stays(fence, scenario, flags, mode):
    assert plain_steps(scenario)["sync"] == OK
    done = fence(scenario, *flags, *mode)
    (fault,) = done.record["faults"]
    assert (done.exit_code, fault["error"]) == (1, ILLEGAL)
    assert short_names(fault["kernels"]) == ["write_at"]
    assert (done.steps["sync"], done.steps["next_alloc"]) == (ILLEGAL, ILLEGAL)


@pytest.mark.parametrize(
    ("scenario", "launch"), [("write_past", "write_past"), ("fault_in_graph", "in_graph")]
)
def test_a_write_has_its_inlined_lines_and_its_launch(fence, scenario, launch):
    done = fence(scenario, program=STRAY)
    (fault,) = done.record["faults"]
    assert lines_in(fault["device"]) == [line_of("put"), line_of("fill")]
    assert (fault["access"]["kind"], fault["access"]["bytes"]) == ("write", 4)
    assert fault["launch"]["source"]["line"] == line_of(launch)
    assert [each["bytes"] for each in fault["allocations"]] == [4000]
    assert (done.steps["sync"], done.steps.get("nodes", "2")) == (ILLEGAL, "2")


def test_a_read_one_past_the_end_has_the_whole_story(fence):
    (fault,) = fence("read_past", program=STRAY).record["faults"]
    (allocation,) = fault["allocations"]
    assert (fault["block"], fault["thread"]) == ([3, 0, 0], [999 - 768, 0, 0])
    assert (fault["access"]["kind"], allocation["offset"]) == ("read", 4000)
    assert fault["device"]["source"]["line"] == line_of("shift")
    assert fault["launch"]["source"]["line"] == line_of("read_past")
    assert line_of("source") in lines_in(allocation)


def test_a_use_after_free_has_the_place_of_the_free(fence):
    (fault,) = fence("read_freed", program=STRAY).record["faults"]
    freed = fault["allocations"][0]["freed"]
    assert freed["source"]["line"] == line_of("free")


@pytest.mark.parametrize(
    ("scenario", "error", "thread"),
    [
        ("misaligned", "cudaErrorMisalignedAddress", 0),
        ("assert", "cudaErrorAssert", 7),
        ("trap", "cudaErrorLaunchFailure", 9),
    ],
)
def test_any_fault_has_its_line_and_the_program_gets_its_error(fence, scenario, error, thread):
    done = fence(scenario, program=STRAY)
    (fault,) = done.record["faults"]
    assert (fault["error"], fault["thread"]) == (error, [thread, 0, 0])
    assert fault["device"]["source"]["line"] == line_of(scenario)
    assert done.steps == {"sync": error, "again": error}


@pytest.mark.parametrize("scenario", ["keep_faulting", "keep_launching", "null_read", "null_write"])
def test_the_program_survives_the_dump(fence, scenario):
    done = fence(scenario, program=STRAY)
    (fault,) = done.record["faults"]
    assert (done.record["program"]["status"], done.steps["sync"]) == (0, ILLEGAL)
    assert fault["device"] is not None


def test_a_fault_that_the_program_never_waits_for_is_found(fence):
    done = fence("never_waits", program=STRAY)
    (fault,) = done.record["faults"]
    assert (done.exit_code, fault["function"], short_names(fault["kernels"])) == (1, None, ["fill"])


def test_a_pool_of_the_programs_own_is_no_pass(fence):
    done = fence("own_pool", program=STRAY)
    assert (done.exit_code, [each["bytes"] for each in done.record["pools"]]) == (3, [2**30])


def test_leaks_are_listed(fence):
    done = fence("leak")
    (leak,) = done.record["leaks"]
    assert (done.exit_code, leak["count"], leak["bytes"]) == (0, 3, 12000)
    assert {leak["source"]["line"]} == lines_with("The line of the leak")


@pytest.mark.parametrize(
    ("rule", "error"),
    [
        ("launch:kernel=add_to_each,illegal-address", ILLEGAL),
        ("sync:nth=1,illegal-address", ILLEGAL),
        ("launch:kernel=add_to_each,assert", "cudaErrorAssert"),
    ],
)
def test_an_injected_fault_reaches_the_program_and_is_no_finding(fence, rule, error):
    done = fence("steps", f"--inject={rule}")
    assert (done.exit_code, done.steps["sync"], done.record["program"]["status"]) == (0, error, 0)


def test_a_fault_that_a_test_expects_is_no_finding(cufault):
    done = run_under(cufault, "fence", "--", PACKAGE / "lookup_test")
    assert "[  PASSED  ] 1 test." in done.console
    assert (done.exit_code, done.record["faults"]) == (0, [])
