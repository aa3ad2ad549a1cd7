"""A sweep judges a run by what it computed."""

from pathlib import Path

import pytest
from driver_programs import STEPS, USER, cufault, needs_plain_shim, recorded
from report_page import parse, texts
from sweeps import ALLOCS, BATCH_USER, SHARED, classes, junit, problems, sweep

from cufault_report.cli import main as report


def batch(words, *flags):
    return sweep(words, *flags, program=BATCH_USER)


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("ignore file", "wrote a different result.txt (line 1)"),
        ("ignore binary", "wrote a different result.bin (byte 8)"),
        ("ignore timing print", "printed different output (line 4)"),
        ("ignore timing", "did not copy its results to the host"),
        ("ignore timing random", None),
    ],
)
def test_an_ignored_error_is_found_wherever_the_result_goes(words, why):
    done = batch(words, *ALLOCS)
    assert (done.exit_code, classes(done)) == (1, ["ignored"])
    assert why is None or done.record["sites"][0]["reason"].endswith(why)


def test_a_wrong_result_that_is_never_printed_is_found_in_the_copy():
    done = batch("check timing", "--calls", "launch", "--refuse", "launch")
    (site,) = done.record["sites"]
    assert (site["class"], done.exit_code) == ("ignored", 1)
    assert site["reason"].endswith("copied different bytes to the host")


@pytest.mark.parametrize("result", ["timing print", "file", "binary"])
def test_a_fallback_to_the_cpu_is_a_recovery(result):
    done = batch(f"cpu {result}", "--calls", "alloc,copy")
    assert (done.exit_code, classes(done)) == (0, ["recovered"] * 3)


def test_a_split_batch_is_a_recovery_whatever_the_program_prints():
    done = batch("split timing", *ALLOCS)
    assert (done.exit_code, classes(done)) == (0, ["recovered"])


@pytest.mark.parametrize(
    ("policy", "error"),
    [("null_kernel", "cudaErrorIllegalAddress"), ("null_copy", "cudaErrorInvalidValue")],
)
def test_an_unchecked_allocation_is_ignored_though_its_null_pointer_fails_later(policy, error):
    done = batch(f"{policy} print", *ALLOCS)
    (site,) = done.record["sites"]
    assert (done.exit_code, site["class"], site["program"]["status"]) == (1, "ignored", 7)
    assert site["reason"].endswith(error)
    assert classes(batch("check print", *ALLOCS)) == ["reported"]


@needs_plain_shim
@pytest.mark.parametrize("later_work", ["poke=0 sync", "call=cuGraphLaunch"])
def test_the_same_copies_do_not_excuse_work_whose_results_they_do_not_show(later_work):
    script = f"'{BATCH_USER}' check && exec '{STEPS}' alloc=8 {later_work}"
    done = recorded("sweep", ALLOCS, ["sh", "-c", script])
    assert classes(done) == ["reported", "ignored"]


@needs_plain_shim
@pytest.mark.parametrize(("folder", "expected"), [("kernels", "recovered"), (".", "ignored")])
def test_a_cache_that_a_variable_has_moved_is_no_result(folder, expected):
    script = f"""mkdir -p kernels; '{BATCH_USER}' cpu print >log; cat log
        grep -q CPU log || echo 1 >kernels/index"""
    done = recorded("sweep", ALLOCS, ["sh", "-c", script], CUDA_CACHE_PATH=folder)
    assert classes(done) == [expected]


def two_stages(first, between):
    script = f"'{BATCH_USER}' {first}; {between}; exec '{BATCH_USER}' check print"
    return recorded("sweep", ALLOCS, ["sh", "-c", script])


@needs_plain_shim
@pytest.mark.parametrize(("policy", "expected"), [("ignore", "ignored"), ("cpu", "recovered")])
@pytest.mark.parametrize(
    "move", ["mv result.txt out-$$.txt", "mkdir run$$; echo 1 >run$$/1; mv result.txt run$$/2"]
)
def test_a_result_is_compared_though_its_name_varies(policy, expected, move):
    assert classes(two_stages(f"{policy} file", move))[0] == expected


@needs_plain_shim
@pytest.mark.parametrize(
    ("first", "between"),
    [
        ("ignore file random", "true"),
        ("ignore print random", "true"),
        ("ignore file", "mv result.txt $(echo $$ | tr 0-9 a-j)"),
    ],
)
def test_a_later_stage_does_not_prove_a_result_that_cannot_be_compared(first, between):
    done = two_stages(first, between)
    assert (done.exit_code, "recovered" in classes(done)) == (3, False)
    assert "--check" in done.reason


def test_output_that_does_not_show_the_results_is_no_pass():
    done = batch("check timing random", "--calls", "launch", "--refuse", "launch")
    assert (done.exit_code, classes(done)) == (3, [])
    assert all(text in done.reason for text in ("nothing stable", "--check"))
    assert "4000 bytes copied to the host" in done.output


@pytest.mark.parametrize(
    ("parts", "check"),
    [
        ("noisy ignored", "grep -q right"),
        ("noisy ignored", 'grep -qx "$(tail -1 "$CUFAULT_CLEAN_OUTPUT")"'),
        ("noisy ignored silent", 'grep -q right && grep -q right "$CUFAULT_RUN_DIR/result"'),
    ],
)
def test_a_check_judges_in_place_of_the_comparison(parts, check):
    done = sweep(f"recovered {parts}", *ALLOCS, "--check", check)
    assert classes(done)[:2] == ["recovered", "ignored"]
    assert set(classes(done)[1:]) == {"ignored"}


def test_with_nothing_stable_the_sweep_asks_for_a_check():
    done = sweep("noisy ignored", "--junit", "junit.xml")
    assert (done.exit_code, done.record["sites"]) == (3, [])
    assert all(text in done.reason for text in ("differ in standard output", "--check"))
    assert problems(junit()) == [[("error", "exit 3")]]


def test_the_files_in_the_runs_own_folder_are_results_too():
    assert classes(sweep("silent", *ALLOCS)) == ["ignored"]


def test_a_check_sees_the_files_of_its_run():
    done = batch("ignore file", *ALLOCS, "--check", "grep -q 1001000 result.txt")
    assert classes(done) == ["ignored"]


def test_all_of_the_output_is_compared_though_only_its_end_is_kept():
    (site,) = sweep("long_winded", *ALLOCS).record["sites"]
    assert (site["class"], site["program"]["output"]) == ("ignored", "." * 4095 + "\n")


@needs_plain_shim
def test_a_clock_that_stood_still_in_the_first_clean_runs_is_not_blamed():
    script = f"echo >>runs; echo minute $(($(wc -l <runs) / 4)); exec '{USER}' recovered pipeline"
    done = recorded("sweep", (*ALLOCS, SHARED, "-j1"), ["sh", "-c", script])
    assert classes(done) == ["recovered", "reported"]


def test_a_site_that_is_not_reached_is_no_pass_in_any_output():
    outputs = ("--json", "record.json", "--junit", "junit.xml")
    done = cufault("sweep", *ALLOCS, SHARED, *outputs, "--", USER, "reported", "not_reached")
    assert (done.returncode, problems(junit())[-1]) == (3, [("error", "exit 3")])
    assert "--allow not_reached" in done.stdout
    assert report(["record.json", "-o", "page.html"]) == 0
    badges = texts(parse(Path("page.html")), ".badge")
    assert {badge[2:] for badge in badges} == {"Not tested", "reported", "not_reached"}

    Path("has_run").unlink()
    assert sweep("reported not_reached", *ALLOCS, SHARED, "--allow=not_reached").exit_code == 0


def test_a_site_that_only_later_clean_runs_reach_is_swept():
    assert classes(sweep("reported allocates_later", *ALLOCS, SHARED)) == ["reported"] * 2


def test_a_check_that_cannot_start_is_not_blamed_on_the_program():
    check = 'cmp -s - "$CUFAULT_CLEAN_OUTPUT" || no-such-tool'
    done = sweep("ignored", *ALLOCS, "--check", check)
    assert (done.exit_code, done.record["sites"]) == (4, [])
    assert "check could not be started" in done.reason
