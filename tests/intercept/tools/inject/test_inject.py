"""`cufault inject`, against the fake driver."""

import math
import signal
import struct
import sys

import pytest
from driver_programs import (
    DRIVER,
    HOSTILE,
    LOOKUP,
    PYTHON_USER,
    STEPS,
    cufault,
    interrupted,
    is_inert,
    needs_plain_shim,
    place_of,
    read_record,
    recorded,
    source_of,
)
from processes import processes_in, wait_until
from programs import SANITIZED

FILL = "_ZN3ops4fillIfEEvPT_"


def inject(rules, steps, **variables):
    return recorded("inject", rules.split(), [STEPS, *steps.split()], **variables)


def only_rule(done):
    (rule,) = done.record["rules"]
    return rule


def ordinals(rule):
    return [firing["ordinal"] for firing in rule["firings"]]


def changed_bytes(done):
    rows = [line.split() for line in done.lines if line.startswith("byte ")]
    return {int(offset): int(value) for _, offset, value in rows}


def test_on_request_has_tested_nothing_in_a_program_that_makes_no_request():
    done = inject("on-request", "alloc=1")
    assert (done.lines, done.exit_code) == (["alloc 0"], 3)
    assert "made no request" in done.reason


def test_the_nth_call_fails_and_the_record_says_where():
    done = inject("alloc:nth=3", "alloc=1 alloc=2 alloc=3 alloc=4 exit=9")
    assert done.lines == ["alloc 0", "alloc 0", "alloc 2", "alloc 0"]
    assert (done.exit_code, done.record["program"]["status"]) == (0, 9)
    rule = only_rule(done)
    assert (rule["matched"], rule["fired"], rule["code"], rule["sticky"]) == (4, 1, 2, False)
    (firing,) = rule["firings"]
    assert (firing["ordinal"], firing["function"], firing["bytes"]) == (3, "cuMemAlloc_v2", 3)
    assert firing["source"] == source_of(STEPS, "alloc")
    assert firing["stack"][-1]["function"] == "main"
    assert done.record["environment"]["gpu"] == "Fake GPU 0"
    for text in ("1 of 4", "cudaErrorMemoryAllocation", place_of(STEPS, "alloc"), "status 9"):
        assert text in done.errors


@pytest.mark.parametrize(
    ("rule", "steps", "line"),
    [
        ("init", "", "start 100"),
        ("module", "", "start 209"),
        ("alloc", "alloc-async=8", "alloc-async 2"),
        ("alloc", "managed=8", "managed 2"),
        ("alloc", "pitched=8", "pitched 2"),
        ("copy", "alloc=8 upload", "upload 1"),
        ("launch", "launch=idle", "launch 701"),
        ("sync", "sync", "sync 719"),
        ("sync", "stream-sync", "stream-sync 719"),
        ("peer", "start=1 peer", "peer 217"),
        ("alloc:error=CUDA_ERROR_NOT_PERMITTED", "alloc=8", "alloc 800"),
    ],
)
def test_each_kind_of_call_gives_its_error(rule, steps, line):
    done = inject(rule, steps, FAKE_DEVICES="2")
    assert (done.exit_code, done.lines[-1]) == (0, line)


def test_size_and_direction_narrow_a_rule_and_nth_counts_what_is_left():
    steps = "alloc=1048576 alloc=1048575 alloc=1048577 alloc=8 upload download upload"
    done = inject("alloc:size=1M..,nth=2 copy:to=host", steps)
    assert [line.split()[1] for line in done.lines] == ["0", "0", "2", "0", "0", "1", "0"]
    assert [rule["matched"] for rule in done.record["rules"]] == [2, 1]


@pytest.mark.parametrize("name", ["fill", "ops::fill", "f*", FILL])
def test_a_kernel_is_picked_by_name(name):
    done = inject(f"launch:kernel={name}", f"launch=refill launch={FILL} launch=idle")
    assert done.lines == ["launch 0", "launch 701", "launch 0"]
    assert only_rule(done)["firings"][0]["kernel"] == "void ops::fill<float>(float*)"


def test_a_site_that_one_run_prints_picks_that_call_in_the_next():
    steps = "alloc=8 alloc-async=8 alloc=8"
    site = only_rule(inject("alloc:nth=2", steps))["firings"][0]["id"]
    assert inject(f"alloc:site={site}", steps).lines == ["alloc 0", "alloc-async 2", "alloc 0"]


def test_a_seed_repeats_its_choice_and_another_makes_a_new_one():
    first, again, other = (
        inject(f"alloc:p=0.5,seed={seed}", "times=400 alloc=8") for seed in (7, 7, 8)
    )
    assert first.lines == again.lines != other.lines
    rule = only_rule(first)
    assert 150 < rule["fired"] == len(first.lines) < 250
    assert ordinals(rule) == [int(line.split()[-1]) for line in first.lines[:100]]


def test_a_sticky_code_lasts_in_that_process_only():
    done = inject("sync:nth=1,error=ecc", "alloc=8 sync sync alloc=8 free child=alloc=8,sync")
    after = ["sync 214", "sync 214", "alloc 214", "free 214"]
    assert done.lines == ["alloc 0", *after, "alloc 0", "sync 0", "child 0"]
    assert (only_rule(done)["sticky"], only_rule(done)["fired"]) == (True, 1)


def test_a_refused_launch_does_not_run():
    assert inject("launch", "poke=0 sync").lines == ["poke 701", "sync 0"]
    assert inject("launch:delay=1ms", "poke=0 sync").lines == ["poke 0", "sync 700"]


@pytest.mark.parametrize(("effect", "code"), [("assert", 710), ("illegal-address", 700)])
def test_a_real_fault_comes_at_the_next_wait_or_at_a_blocking_launch(effect, code):
    rule, steps = f"launch:kernel=idle,{effect}", "launch=idle sync alloc=8"
    assert inject(rule, steps).lines == ["launch 0", f"sync {code}", f"alloc {code}"]
    blocking = inject(rule, steps, CUDA_LAUNCH_BLOCKING="1")
    assert (blocking.exit_code, blocking.lines[0]) == (0, f"launch {code}")
    assert inject(f"sync:{effect}", "sync").lines == [f"sync {code}"]
    assert inject(f"copy:{effect}", "alloc=8 upload").lines[-1] == f"upload {code}"


@pytest.mark.parametrize(
    ("to", "download"),
    [
        ("device", "download"),
        ("host", "download"),
        ("host", "stream download-async=pageable"),
        ("host", "stream download-async=pinned"),
    ],
)
def test_a_flip_changes_the_one_bit_that_it_reports(to, download):
    done = inject(f"copy:to={to},flip,seed=3", f"alloc=4000 upload {download}")
    ((offset, value),) = changed_bytes(done).items()
    assert value.bit_count() == 1
    assert only_rule(done)["firings"][0]["damaged_byte"] == offset
    assert done.exit_code == 0


@pytest.mark.parametrize(("argument", "sums"), [("", [2, 0]), (",arg=2", [0, 2])])
def test_a_flip_after_a_launch_hits_the_buffer_of_its_argument(argument, sums):
    steps = "alloc=8 keep=a set=0 alloc=8 assign=a get use=a get"
    done = inject(f"launch:kernel=assign,flip,at=30{argument}", steps)
    assert [line for line in done.lines if line.startswith("floats")] == [
        f"floats sum to {each}" for each in sums
    ]


def test_a_flip_on_the_way_to_the_host_leaves_the_device_alone():
    done = inject("copy:to=host,nth=1,flip,at=21", "alloc=8 upload download download")
    assert done.lines[2:] == ["byte 2 32", "download 0", "download 0"]


@pytest.mark.parametrize(("kind", "code", "width"), [("f16", "e", 2), ("f64", "d", 8)])
def test_a_nan_fills_one_element(kind, code, width):
    changed = changed_bytes(inject(f"copy:to=device,nan={kind},at=3", "alloc=64 upload download"))
    assert list(changed) == list(range(3 * width, 4 * width))
    assert math.isnan(*struct.unpack(code, bytes(changed.values())))


def test_a_delay_only_takes_time():
    done = inject("sync:delay=300ms", "sync sync")
    assert done.lines == ["sync 0", "sync 0"]
    assert done.record["program"]["seconds"] >= 0.6


def test_matches_are_counted_across_threads():
    done = inject("alloc:nth=1500 alloc:from=1991", "threads=4 times=500 alloc=8")
    once, late = done.record["rules"]
    assert (once["matched"], ordinals(once)) == (2000, [1500])
    assert sorted(ordinals(late)) == list(range(1991, 2001))
    assert len(done.lines) == 11


def test_matches_are_counted_across_processes():
    done = inject("alloc:from=3", "alloc=8 child=alloc=8,alloc=8 alloc=8")
    assert done.lines == ["alloc 0", "alloc 0", "alloc 2", "child 0", "alloc 2"]
    assert len({firing["process"] for firing in only_rule(done)["firings"]}) == 2


def test_one_launch_of_a_million_can_be_picked():
    count = 10_000 if SANITIZED else 1_000_000
    done = inject(f"launch:kernel=idle,nth={count - 1}", f"times={count} launch=idle")
    assert done.lines == [f"launch 701 at {count - 1}"]
    assert only_rule(done)["matched"] == count


@pytest.mark.parametrize(
    ("library", "streams", "entry"),
    [
        ("libcuda.so.1", "legacy", "cuLaunchKernel"),
        ("libcuda.so", "per-thread", "cuLaunchKernel_ptsz"),
    ],
)
def test_functions_that_a_program_looks_up_are_reached_too(library, streams, entry):
    done = recorded("inject", ["alloc:delay=1us", "launch:assert"], [LOOKUP, library, streams])
    # The fault shows only if it was queued on the stream that the program waits for.
    assert done.lines == ["alloc 0", "upload 0", "launch 0", "stream-sync 710", "unknown absent"]
    alloc, launch = (rule["firings"][0] for rule in done.record["rules"])
    assert (alloc["source"], launch["function"]) == (source_of(LOOKUP, "alloc"), entry)


@needs_plain_shim
def test_a_call_from_python_is_placed_in_the_script():
    done = recorded("inject", ["alloc:nth=2"], [sys.executable, PYTHON_USER])
    (firing,) = only_rule(done)["firings"]
    assert (done.lines, firing["source"]) == (["code 2"], source_of(PYTHON_USER, "alloc"))
    names = [frame["function"] for frame in firing["stack"] if frame["module"] is None]
    assert names == ["allocate", "unchecked", "<module>"]


@needs_plain_shim
def test_a_script_may_reset_the_library_path_and_pass_on_a_crash():
    script = f"LD_LIBRARY_PATH={DRIVER.parent} {STEPS} alloc=8 abort; exit $?"
    done = recorded("inject", ["alloc"], ["sh", "-c", script])
    assert (done.exit_code, done.lines) == (1, ["alloc 2"])


def test_a_rule_that_never_fires_is_named_with_the_kernels_that_ran():
    done = inject("alloc launch:kernel=flil", f"alloc=8 launch={FILL}")
    assert (done.exit_code, done.reason) == (3, "Not tested: 'launch:kernel=flil' never fired.")
    assert "fill" in done.errors


def test_a_crash_is_a_finding_and_loses_no_firing():
    done = inject("alloc", "alloc=8 abort")
    assert (done.exit_code, done.record["program"]["signal"]) == (1, signal.SIGABRT)
    assert ordinals(only_rule(done)) == [1]


@pytest.mark.parametrize(("steps", "code"), [("launch=idle hang", 1), ("launch=spin sync", 4)])
def test_a_hang_is_a_finding_unless_the_gpu_is_still_busy(steps, code):
    done = inject("alloc --timeout 2", f"alloc=8 {steps}", FAKE_ENDLESS_KERNEL="spin")
    assert (done.exit_code, done.record["program"]["ending"]) == (code, "timed_out")
    assert ("GPU work pending" in done.reason) == (code == 4)


@pytest.mark.parametrize(
    ("rule", "variable", "why"),
    [
        ("launch:assert", "FAKE_MPS", "MPS"),
        ("launch:illegal-address", "FAKE_NO_JIT", "cudaErrorJitCompilerNotFound"),
        ("copy:to=device,flip", "FAKE_NO_JIT", "cudaErrorJitCompilerNotFound"),
    ],
)
def test_an_effect_that_cannot_be_applied_is_not_counted(rule, variable, why):
    done = inject(rule, "alloc=8 upload launch=idle download", **{variable: "1"})
    assert done.lines == ["alloc 0", "upload 0", "launch 0", "download 0"]
    assert (done.exit_code, only_rule(done)["fired"]) == (4, 0)
    assert why in done.reason


def test_the_program_keeps_its_input_and_its_arguments():
    words = ["echo", "launch=--", "launch=[a,b]", "launch=--help"]
    done = recorded("inject", ["launch"], [STEPS, *words], input="from the user\n")
    assert done.lines == ["from the user", "echo 0", *["launch 701"] * 3]
    assert done.record["command"] == [str(STEPS), *words]


def test_a_hostile_kernel_name_stays_text():
    done = recorded("inject", ["launch", "launch:kernel=none"], [STEPS, f"launch={HOSTILE}"])
    assert "</failure>" in done.record["rules"][0]["firings"][0]["kernel"]
    assert r"\x1b[2J" in done.errors
    assert is_inert(done.errors)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_program_and_keeps_what_fired(number, tmp_path):
    words = ("inject", "alloc", "--json", "record.json", "--", STEPS, "alloc=8", "child=hang")
    assert interrupted(number, *words) == 128 + number
    record = read_record()
    assert record["complete"] is False
    assert record["rules"][0]["firings"][0]["source"] == source_of(STEPS, "alloc")
    wait_until(lambda: not processes_in(tmp_path), "the program is gone")


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        (["malloc"], ["init", "alloc", "copy", "launch", "sync", "module", "peer"]),
        (["alloc:kernel=x"], ["size", "nth", "error", "delay"]),
        (["copy:to=gpu"], ["device", "host"]),
        (["sync:error=bad"], ["ecc", "off-bus", "cudaErrorLaunchFailure"]),
        ([f"alloc:{HOSTILE}"], [r"\x1b[2J"]),
        ([], ["from 1 to 64 rules"]),
        (["alloc"] * 65, ["from 1 to 64 rules"]),
        (["alloc", "--timeout", "0"], ["--timeout"]),
    ],
)
def test_bad_rules_are_refused_before_the_program_runs(rules, words):
    done = cufault("inject", *rules, "--", STEPS, "sync")
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert is_inert(line)
    assert [word for word in words if word not in line] == []
