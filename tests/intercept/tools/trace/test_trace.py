"""What a trace records, and what repeated runs teach it."""

from pathlib import Path

import pytest
from driver_programs import STEPS, cufault, needs_plain_shim, read_record
from traces import CHAIN, details, diff, trace


def changes(done):
    """The sizes of what each operation changed."""
    buffers = (operation.split()[3:] for operation in done.record["operations"])
    return [[int(each.split(":")[4]) for each in own if each.count(":") > 2] for own in buffers]


def test_it_records_what_each_operation_changed_and_what_reached_the_host():
    done = trace("a", "alloc=64 keep=a set=1 alloc=32 add=a launch=idle memset=8 get")
    assert (done.returncode, changes(done)) == (0, [[64], [32], [], [32], [32]])
    assert read_record("a.json")["summary"]["results"] == 1
    assert done.stdout.count("floats sum to 6") == 1


def test_it_does_not_wait():
    done = trace("a", "stream alloc-async=64 set=1 set=2 query sync")
    assert (done.returncode, done.stdout.count("query 600")) == (0, 1)


def test_a_graph_is_one_operation_with_its_downloads():
    steps = (
        "stream alloc=64 keep=a pinned=32 keep=p capture use=a divide=2 use=p copy=a end-capture"
    )
    done = trace("a", f"{steps} use=a set=8 replay replay sync")
    assert changes(done) == [[64], [64, 32], [64, 32]]


def test_managed_memory_reaches_the_host():
    assert trace("a", "managed=64 set=1 sync").record["summary"]["results"] == 1


@pytest.mark.parametrize("allocate", ["alloc", "alloc-async", "tensor-async"])
@pytest.mark.parametrize("written", [64, 32])
def test_what_fresh_memory_held_is_no_difference(allocate, written):
    steps = f"{allocate}=64 part=0,{written} set=1 get free-async " * 5
    trace("a", steps)
    trace("b", steps, FAKE_OLD_BYTE="7")
    assert diff("a", "b").record["verdict"] == "same"


def test_a_tensor_that_its_first_kernel_overwrites_is_no_longer_filled():
    steps = "tensor-async=64 set=1 sync free-async " * 3 + "tensor-async=64 read"
    assert "bytes sum to 448" in trace("a", steps, FAKE_OLD_BYTE="7", FAKE_EAGER="1").stdout


def test_a_buffer_is_not_freed_under_another_streams_checksum():
    done = trace(
        "a", "on=a alloc-async=1048576 on=b after=a in-struct on=a free-async memory sync memory"
    )
    used = [line for line in done.stdout.splitlines() if line.startswith("used MiB")]
    assert int(used[0].split()[-1]) - int(used[1].split()[-1]) == 1


LARGE = f"stream alloc={1 << 20} keep=old set=1"


def test_a_large_buffer_that_a_librarys_kernel_updates_is_always_summed():
    done = trace("a", f"{LARGE} times=7 library-updates=old", "--runs=1")
    assert changes(done)[1:] == [[1 << 20, 1 << 20]] * 7


@pytest.mark.parametrize(("value", "summed"), [(1, [0, 1, 2, 4]), (0, list(range(7)))])
def test_a_large_input_is_left_out_once_it_is_seen_to_stay_as_it_is(value, summed):
    steps = f"{LARGE} set={value} times=7 library-reads=old"
    done = trace("a", steps, "--runs=1", FAKE_LOG_SUMS="1")
    parts = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("sums ")]
    assert [index for index, count in enumerate(parts[-7:]) if count == "2"] == summed


def test_a_workspace_that_varies_is_learnt_and_never_blamed():
    steps = "alloc-async=64 keep=w alloc=64 set=1 with-scratch=w with-scratch=w get"
    done = trace("a", steps)
    trace("b", steps)
    assert (done.returncode, len(done.record["noise"]["varying"])) == (0, 1)
    assert diff("a", "b").record["verdict"] == "same"


@pytest.mark.parametrize("library", ["libcublas.so", "libtorch_cuda.so"])
def test_a_librarys_workspace_is_known_from_one_run(library):
    for name in "ab":
        done = trace(name, f"stream times=4 call-library={library} alloc=32 set=1 get", "--runs=1")
    assert changes(done) == [[64, 64], [64], [64], [64], [32], [32]]
    assert diff("a", "b").record["verdict"] == "same"


@pytest.mark.parametrize(
    ("steps", "message", "fix"),
    [
        ("jitter=1", "launch 1 of jitter at", "atomicAdd"),
        ("upload-random", "upload 1 at", "seed"),
    ],
)
def test_the_first_operation_that_does_not_repeat_is_named_with_a_fix(steps, message, fix):
    done = trace("a", f"alloc-async=64 keep=w alloc=64 with-scratch=w {steps} divide=3 get")
    (finding,) = done.record["findings"]
    assert (done.returncode, finding["kind"]) == (3, "not_repeatable")
    assert message in finding["message"]
    assert fix in details(finding)["fix"]
    assert done.record["first_varying"]["operation"] == 1


@pytest.mark.parametrize(
    ("steps", "flag", "message"),
    [
        ("set=0 divide=0 divide=2 get", "auto", "launch 1 of divide at"),
        ("set=1 divide=0 get", "auto", "made infinity from finite buffers, which reaches the host"),
        ("set=1 divide=0 divide=inf", "auto", "made NaN from infinity"),
        ("set=1 set=nan get", "f32", "launch 2 of set at"),
    ],
)
def test_the_first_launch_that_makes_a_nan_is_named(steps, flag, message):
    done = trace("a", f"alloc=64 {steps}", f"--nan={flag}")
    assert done.returncode == 1
    assert message in done.record["findings"][0]["message"]


@pytest.mark.parametrize("steps", ["set=1 divide=0 set=1 get", CHAIN])
def test_finite_values_or_an_infinity_that_goes_away_are_no_failure(steps):
    assert trace("a", f"alloc=64 {steps}", "--nan=auto").returncode == 0


FINITE_BUT_NAN_AS_F16 = "set=1.00390613"  # 0x3F807FFF


@pytest.mark.parametrize(
    ("steps", "flag", "exit_code"),
    [
        ("set=nan get", "auto", 3),
        ("set=nan set=1 get", "auto", 3),
        ("set=nan free", "auto", 3),
        ("set=nan divide=2 get", "auto", 3),
        (f"{FINITE_BUT_NAN_AS_F16} get", "auto", 3),
        (f"{FINITE_BUT_NAN_AS_F16} get", "f32", 0),
        (f"{FINITE_BUT_NAN_AS_F16} get", "f16", 1),
        (f"{FINITE_BUT_NAN_AS_F16} divide=1 get", "auto", 0),
        # Only the first of each two 16-bit values is a NaN.
        ("set-halves=3F807FFF get", "auto", 3),
        ("set-halves=3F807FFF get", "bf16", 1),
        ("set-halves=3F807FFF get", "f32", 0),
        ("set-halves=3F803F80 get", "auto", 0),
    ],
)
def test_a_buffer_that_only_its_type_could_pass_needs_that_type(steps, flag, exit_code):
    done = trace("a", f"alloc=64 {steps}", f"--nan={flag}")
    assert done.returncode == exit_code, done.stderr
    assert ("Give that to --nan" in done.stderr) == (exit_code == 3)


@pytest.mark.parametrize(("word", "exit_code"), [(-1, 0), (-100, 0), (0x7FC00000, 1)])
def test_a_negative_index_is_no_nan_in_a_kernel_named_for_floats(word, exit_code):
    assert trace("a", f"alloc=64 set-by-name={word} get", "--nan=auto").returncode == exit_code


@pytest.mark.parametrize(
    ("steps", "exit_code", "reason"),
    [
        ("launch=idle sync", 3, "changed no memory"),
        ("alloc=64 set=1 quit", 3, "its GPU work went on"),
        ("tensor=64 set=1 get", 3, "PyTorch's memory pool stayed on"),
        ("alloc=64 set=1 get exit=2", 1, "exited with status 2"),
        ("alloc=64 set=1 launch=cufault_assert sync", 1, "cudaErrorAssert"),
    ],
)
def test_a_trace_that_shows_too_little_is_no_pass(steps, exit_code, reason):
    done = trace("a", steps)
    assert (done.returncode, done.record["complete"]) == (exit_code, False)
    assert reason in done.record["summary"]["reason"]


def test_a_kernel_that_outlives_the_program_is_no_hang_and_no_pass():
    done = trace("a", "alloc=64 set=1 get stream launch=spin set=2", FAKE_ENDLESS_KERNEL="spin")
    assert (done.returncode, "its GPU work went on" in done.stderr) == (3, True), done.stderr


def test_addresses_that_the_host_keeps_in_managed_memory_are_no_result():
    done = trace("a", "managed=128 keep=m write=1 part=64,64 write=random alloc=64 assign=m get")
    assert (done.returncode, done.record["summary"]["results"]) == (0, 1)


def test_a_reset_and_a_fork_lose_nothing():
    done = trace("a", "alloc=64 set=1 fork reset start=0 alloc=64 set=2 get")
    assert (done.returncode, changes(done)) == (0, [[64], [64], [64]])


@needs_plain_shim
def test_each_process_is_traced():
    script = f"{STEPS} alloc=64 set=1 get; {STEPS} alloc=64 set=2 get"
    done = cufault("trace", "--json=a.json", "--", "sh", "-c", script)
    assert (done.returncode, read_record("a.json")["summary"]["results"]) == (0, 2)


def test_only_the_first_run_changes_files():
    trace("a", f"{CHAIN} append=log.txt", "--runs=3")
    assert Path("log.txt").read_text() == "a line\n"


def test_an_only_run_has_standard_input():
    done = cufault("trace", "--runs=1", "--", STEPS, "echo", *CHAIN.split(), input="typed\n")
    assert (done.returncode, "typed" in done.stdout) == (0, True)


def test_it_replaces_its_own_record_and_no_other_file():
    trace("a", CHAIN)
    assert len(trace("a", "alloc=64 set=1 get").record["operations"]) == 2
    Path("b.json").write_text('{"format": "other",\n "operations": []}')
    assert cufault("trace", "--json=b.json", "--", STEPS).returncode == 2
