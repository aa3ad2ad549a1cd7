"""What keeps a sweep from starting, limits it, or stops it."""

import re
import signal
from pathlib import Path

import pytest
from driver_programs import (
    USER,
    cufault,
    interrupted,
    needs_plain_shim,
    place_of,
    read_record,
    recorded,
)
from processes import processes_in, wait_until
from sweeps import ALLOCS, SHARED, classes, junit, problems, sweep


def test_one_job_still_tries_two_more_clean_runs():
    runs = Path("runs").absolute()
    script = f"echo >>'{runs}'; [ $(wc -l <'{runs}') -ne 3 ] && exec '{USER}' reported"
    done = recorded("sweep", (*ALLOCS, SHARED, "-j1"), ["sh", "-c", script])
    assert (done.exit_code, done.record["sites"]) == (3, [])
    assert "another run with no fault" in done.reason


@pytest.mark.parametrize(
    ("parts", "flags", "code", "why"),
    [
        ("fails", [], 2, "exited with status 7 (CUDA error 999)"),
        ("reported", ["--check", "echo too low; false"], 2, "the check fails (too low)"),
        ("reported fails_later", ["-j2", SHARED], 3, "pass -j1"),
        ("", [], 3, "no CUDA call"),
        ("reported", ["--calls", "peer"], 3, "no call of the chosen kinds"),
        ("not_reached", [*ALLOCS, SHARED], 3, "was reached again"),
    ],
)
def test_a_program_that_cannot_be_swept_does_not_pass(parts, flags, code, why):
    done = sweep(parts, *flags, "--junit", "junit.xml")
    assert done.exit_code == code
    assert why in done.reason
    assert problems(junit())[-1] == [("error", f"exit {code}")]


@needs_plain_shim
@pytest.mark.parametrize("healthy_runs", [0, 1])
def test_a_run_in_which_the_shim_had_an_error_stops_the_sweep(healthy_runs):
    script = f"""echo >>'{Path.cwd()}/runs'
        if [ $(wc -l <'{Path.cwd()}/runs') -gt {healthy_runs} ]; then
          printf 'error\\ttext=no memory\\n' >>"$CUFAULT_RUN_DIR/../log"
        fi
        exec '{USER}' reported"""
    done = recorded("sweep", (*ALLOCS, SHARED), ["sh", "-c", script])
    assert (done.exit_code, done.record["sites"]) == (4, [])
    assert re.fullmatch(r"Stopped: [^:.]+, no memory\.", done.reason)


@pytest.mark.parametrize(("pipe", "swept"), [("control", []), ("other", ["reported"])])
def test_a_driver_that_cannot_report_mps_is_judged_by_the_daemons_pipe(pipe, swept):
    Path(pipe).touch()
    variables = {"FAKE_NO_MPS_ATTRIBUTE": "1", "CUDA_MPS_PIPE_DIRECTORY": str(Path.cwd())}
    assert classes(sweep("reported", *ALLOCS, **variables)) == swept


def test_nothing_is_injected_under_mps():
    done = sweep("reported", FAKE_MPS="1")
    assert (done.exit_code, done.record["sites"]) == (3, [])
    assert "MPS" in done.reason


@pytest.mark.parametrize(
    ("flags", "variables", "jobs"),
    [
        (["-j2"], {}, 2),
        (["-j9"], {}, 2),  # It has no more sites.
        (["-j2"], {"FAKE_FREE_MIB": "2500"}, 1),
        (["-j3"], {"FAKE_EXCLUSIVE": "1"}, 1),
        # Two copies would fit, but for what the program allocates.
        ([], {"FAKE_FREE_MIB": "5000"}, 1),
    ],
)
def test_only_as_many_copies_run_as_fit_on_the_gpu(flags, variables, jobs):
    done = sweep("large reported", *ALLOCS, *flags, **variables)
    assert (done.exit_code, done.record["options"]["jobs"]) == (0, jobs)


def test_the_first_hang_with_gpu_work_pending_stops_the_sweep():
    flags = (*ALLOCS, "-j1", "--timeout", "2", "--allow", "hung", "--junit", "junit.xml")
    done = sweep("reported gpu_hung ignored", *flags, FAKE_ENDLESS_KERNEL="spin")
    assert (done.exit_code, done.record["complete"]) == (4, False)
    assert (classes(done), done.record["summary"]["planned"]) == (["reported", "hung"], 3)
    assert all(text in done.reason for text in ("GPU work pending", place_of(USER, "gpu_hung")))
    assert "1 not tested" in done.output
    assert problems(junit())[-1] == [("error", "exit 4")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_writes_the_sites_so_far(number, tmp_path):
    flags = (
        *ALLOCS,
        "-j1",
        SHARED,
        "--timeout",
        "300",
        "--json",
        "record.json",
        "--junit",
        "junit.xml",
    )
    code = interrupted(number, "sweep", *flags, "--", USER, "reported", "hung", "ignored")
    record = read_record()
    assert (code, record["complete"], record["summary"]["planned"]) == (128 + number, False, 3)
    assert [site["class"] for site in record["sites"]] == ["reported"]
    assert problems(junit()) == [[], [("error", f"exit {code}")]]
    wait_until(lambda: not processes_in(tmp_path), "the program is gone")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--calls", "alloc,malloc"], ["malloc", "init", "peer"]),
        (["--refuse", "sync"], ["launch", "copy", "module", "peer"]),
        (["--allow", "reported"], ["ignored", "crashed", "hung"]),
        (["--check", ""], ["--check"]),
        (["-j0"], ["-j"]),
        (["--timeout", "soon"], ["--timeout"]),
        (["--junit", "absent/junit.xml"], ["absent/junit.xml"]),
        (["--json", "-", "--junit", "-"], ["the same file"]),
    ],
)
def test_bad_flags_are_refused_before_the_program_runs(flags, words):
    done = cufault("sweep", *flags, "--", USER, "not_reached")
    assert (done.returncode, done.stdout) == (2, "")
    assert [word for word in words if word not in done.stderr] == []
    assert list(Path().iterdir()) == []
