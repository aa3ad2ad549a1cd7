"""`cufault sweep`, against the fake driver."""

import re
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from driver_programs import (
    HOSTILE,
    PYTHON_USER,
    USER,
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
from processes import processes_in, wait_until
from programs import SANITIZED, execute
from report_page import parse, texts

from cufault_report.cli import main as report

ALLOCS = ("--calls", "alloc")


def sweep(parts, *flags, **variables):
    return recorded("sweep", flags, [USER, *parts.split()], **variables)


def classes(done):
    return [site["class"] for site in done.record["sites"]]


def junit():
    return ElementTree.parse("junit.xml").getroot()


def problems(root):
    """For each test, the element and the type of its problem, if it has one."""
    return [[(each.tag, each.get("type")) for each in test] for test in root.iter("testcase")]


def replay(site):
    return execute("sh", "-c", site["replay"], env=with_driver())


def test_each_class_is_found_at_its_line_and_reaches_every_output():
    names = ["recovered", "reported", "ignored", "crashed", "hung", "not_reached"]
    done = sweep(" ".join(names), *ALLOCS, "-j2", "--timeout", "3", "--junit", "junit.xml")
    sites = done.record["sites"]
    assert (done.exit_code, done.record["complete"]) == (1, True)
    assert [(site["class"], site["source"]) for site in sites] == [
        (name, source_of(USER, name)) for name in names
    ]
    assert [site["failed"] for site in sites] == [False, False, True, True, True, False]
    assert [done.record["summary"][name] for name in ["planned", *names]] == [6, *[1] * 6]
    assert (sites[1]["program"]["status"], sites[1]["program"]["errors"]) == (7, "CUDA error 2\n")
    assert sites[3]["program"]["signal"] == signal.SIGSEGV
    assert "--timeout 3" in sites[4]["replay"]

    for site in sites:
        assert f"{site['class']:<11} {place_of(USER, site['class'])}" in done.output
        assert (site["replay"] in done.output) == site["failed"]

    root = junit()
    failures = [[("failure", name)] for name in names[2:5]]
    assert problems(root) == [[], [], *failures, [("skipped", "not_reached")]]
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["6", "3", "0"]
    assert [int(test.get("line")) for test in root.iter("testcase")] == [
        site["source"]["line"] for site in sites
    ]


def test_a_real_record_renders():
    cufault("sweep", *ALLOCS, "--json", "record.json", "--", USER, "reported", "ignored")
    assert report(["record.json", "-o", "report.html"]) == 0
    page = parse(Path("report.html"))
    assert texts(page, ".site .badge") == ["✕ ignored", "✓ reported"]
    assert read_record()["sites"][1]["replay"] in page.get_text()


def test_by_default_only_allocations_are_refused_and_the_rest_is_sticky():
    done = sweep("pipeline")
    steps = [f"pipeline-{step}" for step in ("alloc", "upload", "launch", "sync", "download")]
    sites = done.record["sites"]
    assert [site["source"] for site in sites] == [
        source_of(USER, mark) for mark in ["init", "retain", "module", *steps]
    ]
    assert [site["call"] for site in sites if not site["sticky"]] == ["alloc"]
    assert (done.exit_code, set(classes(done))) == (0, {"reported"})
    assert done.record["clean"]["output"] == "sum 2000\n"


def test_a_refused_launch_shows_the_check_that_is_missing():
    done = sweep("pipeline", "--calls", "launch,copy", "--refuse", "launch")
    upload, launch, _ = done.record["sites"]
    assert (done.exit_code, classes(done)) == (1, ["reported", "ignored", "reported"])
    assert (launch["code"], launch["sticky"], upload["sticky"]) == (701, False, True)
    assert launch["kernel"] == "scale(float*, unsigned int)"
    assert launch["program"]["output"] == "sum 1000\n"


def test_an_allowed_class_is_listed_and_fails_nothing():
    done = sweep("ignored crashed", *ALLOCS, "--allow", "ignored,crashed", "--junit", "junit.xml")
    assert (done.exit_code, classes(done)) == (0, ["ignored", "crashed"])
    assert problems(junit()) == [[("skipped", "ignored")], [("skipped", "crashed")]]
    assert sweep("ignored crashed", *ALLOCS, "--allow", "ignored").exit_code == 1


def test_a_replay_does_what_the_sweep_saw():
    words = [USER, "recovered", "ignored", "crashed", '#it\'s $HOME; `x` "*"\n']
    sites = recorded("sweep", ALLOCS, words).record["sites"]
    replays = [replay(site) for site in sites]
    assert [each.returncode for each in replays] == [0, 0, 1]
    assert [each.stdout for each in replays] == [site["program"]["output"] for site in sites]
    assert "wrong" in replays[1].stdout
    assert place_of(USER, "ignored") in replays[1].stderr


@pytest.mark.parametrize(
    ("part", "call", "count"),
    [
        ("short_loop" if SANITIZED else "loop", "launch", 1),
        ("threads", "alloc", 1),
        ("recursion", "alloc", 2),  # The outermost call, and all the others.
        ("two_callers", "alloc", 2),
    ],
)
def test_a_site_is_a_stack_however_often_it_is_met(part, call, count):
    done = sweep(f"{part} noisy", "--calls", call, "--check", "true", "-j2")
    assert classes(done) == ["reported"] * count


def test_a_child_process_is_swept_too():
    (site,) = sweep("child", *ALLOCS).record["sites"]
    assert (site["class"], site["source"]) == ("ignored", source_of(USER, "ignored"))


@needs_plain_shim
def test_python_lines_tell_sites_apart():
    sites = recorded("sweep", ALLOCS, [sys.executable, PYTHON_USER]).record["sites"]
    assert [(site["class"], site["stack"][1]["line"]) for site in sites] == [
        ("reported", source_of(PYTHON_USER, "checked")["line"]),
        ("ignored", source_of(PYTHON_USER, "unchecked")["line"]),
    ]
    assert replay(sites[1]).stdout == "code 2\n"


def test_all_of_the_output_is_compared_though_only_its_end_is_kept():
    (site,) = sweep("long_winded", *ALLOCS).record["sites"]
    assert (site["class"], site["program"]["output"]) == ("ignored", "." * 4095 + "\n")


@pytest.mark.parametrize(
    ("parts", "why", "check"),
    [
        ("noisy ignored", "differs between runs", "grep -q right"),
        ("noisy ignored", "'process ", 'grep -qx "$(tail -1 "$CUFAULT_CLEAN_OUTPUT")"'),
        ("silent", "prints nothing", 'grep -q right "$CUFAULT_RUN_DIR/result"'),
    ],
)
def test_output_that_cannot_be_compared_needs_a_check(parts, why, check):
    unchecked = sweep(parts, "--junit", "junit.xml")
    assert (unchecked.exit_code, unchecked.record["sites"]) == (3, [])
    assert all(text in unchecked.output for text in (why, "--check"))
    assert problems(junit()) == [[("error", "exit 3")]]
    checked = sweep(f"recovered {parts}", *ALLOCS, "--check", check)
    assert classes(checked) == ["recovered", "ignored"]


def test_a_check_is_enough_for_a_program_that_prints_nothing():
    done = sweep("silent", *ALLOCS, "--check", 'grep -q right "$CUFAULT_RUN_DIR/result"')
    assert (done.exit_code, classes(done)) == (1, ["ignored"])


def test_one_job_still_tries_two_more_clean_runs():
    runs = Path("runs").absolute()
    script = f"echo >>'{runs}'; [ $(wc -l <'{runs}') -ne 3 ] && exec '{USER}' reported"
    done = recorded("sweep", (*ALLOCS, "-j1"), ["sh", "-c", script])
    assert (done.exit_code, done.record["sites"]) == (3, [])
    assert "another run with no fault" in done.reason


@pytest.mark.parametrize(
    ("parts", "flags", "code", "why"),
    [
        ("fails", [], 2, "exited with status 7 (CUDA error 999)"),
        ("reported", ["--check", "echo too low; false"], 2, "the check fails (too low)"),
        ("reported fails_later", ["-j2"], 3, "pass -j1"),
        ("", [], 3, "no CUDA call"),
        ("reported", ["--calls", "peer"], 3, "no call of the chosen kinds"),
        ("not_reached", ALLOCS, 3, "was reached again"),
    ],
)
def test_a_program_that_cannot_be_swept_does_not_pass(parts, flags, code, why):
    done = sweep(parts, *flags, "--junit", "junit.xml")
    assert done.exit_code == code
    assert why in done.reason
    assert problems(junit())[-1] == [("error", f"exit {code}")]


def test_a_check_that_cannot_start_is_not_blamed_on_the_program():
    check = 'cmp -s - "$CUFAULT_CLEAN_OUTPUT" || no-such-tool'
    done = sweep("ignored", *ALLOCS, "--check", check)
    assert (done.exit_code, done.record["sites"]) == (4, [])
    assert "the check could not be started" in done.reason


@needs_plain_shim
@pytest.mark.parametrize("sound_runs", [0, 1])
def test_a_run_in_which_the_shim_had_trouble_stops_the_sweep(sound_runs):
    script = f"""echo >>'{Path.cwd()}/runs'
        if [ $(wc -l <'{Path.cwd()}/runs') -gt {sound_runs} ]; then
          printf 'error\\ttext=it slipped\\n' >>"$CUFAULT_RUN_DIR/../log"
        fi
        exec '{USER}' reported"""
    done = recorded("sweep", ALLOCS, ["sh", "-c", script])
    assert (done.exit_code, done.record["sites"]) == (4, [])
    assert re.fullmatch(r"Stopped: [^:.]+, it slipped\.", done.reason)


def test_a_site_that_only_later_runs_reach_is_said_to_be_left_out():
    done = sweep("reported allocates_later", *ALLOCS)
    assert classes(done) == ["reported"]
    assert "Not swept: 1 call site that only later clean runs reached" in done.output


@pytest.mark.parametrize(("pipe", "swept"), [("control", []), ("other", ["reported"])])
def test_a_driver_that_cannot_tell_of_mps_is_judged_by_the_daemons_pipe(pipe, swept):
    Path(pipe).touch()
    variables = {"SCRIPTED_NO_MPS_ATTRIBUTE": "1", "CUDA_MPS_PIPE_DIRECTORY": str(Path.cwd())}
    assert classes(sweep("reported", *ALLOCS, **variables)) == swept


def test_nothing_is_injected_under_mps():
    done = sweep("reported", SCRIPTED_MPS="1")
    assert (done.exit_code, done.record["sites"]) == (3, [])
    assert "MPS" in done.reason


@pytest.mark.parametrize(
    ("flags", "variables", "jobs"),
    [
        (["-j2"], {}, 2),
        (["-j9"], {}, 2),  # It has no more sites.
        (["-j2"], {"SCRIPTED_FREE_MIB": "2500"}, 1),
        (["-j3"], {"SCRIPTED_EXCLUSIVE": "1"}, 1),
        # Two copies would fit, but for what the program allocates.
        ([], {"SCRIPTED_FREE_MIB": "5000"}, 1),
    ],
)
def test_only_as_many_copies_run_as_the_gpu_takes(flags, variables, jobs):
    done = sweep("large reported", *ALLOCS, *flags, **variables)
    assert (done.exit_code, done.record["options"]["jobs"]) == (0, jobs)


def test_the_first_hang_with_gpu_work_pending_stops_the_sweep():
    flags = (*ALLOCS, "-j1", "--timeout", "3", "--allow", "hung", "--junit", "junit.xml")
    done = sweep("reported gpu_hung ignored", *flags, SCRIPTED_ENDLESS_KERNEL="spin")
    assert (done.exit_code, done.record["complete"]) == (4, False)
    assert (classes(done), done.record["summary"]["planned"]) == (["reported", "hung"], 3)
    assert all(text in done.reason for text in ("GPU work pending", place_of(USER, "gpu_hung")))
    assert "1 not tried" in done.output
    assert problems(junit())[-1] == [("error", "exit 4")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_writes_the_sites_so_far(number, tmp_path):
    flags = (*ALLOCS, "-j1", "--timeout", "300", "--json", "record.json", "--junit", "junit.xml")
    code = interrupted(number, "sweep", *flags, "--", USER, "reported", "hung", "ignored")
    record = read_record()
    assert (code, record["complete"], record["summary"]["planned"]) == (128 + number, False, 3)
    assert [site["class"] for site in record["sites"]] == ["reported"]
    assert problems(junit()) == [[], [("error", f"exit {code}")]]
    wait_until(lambda: not processes_in(tmp_path), "the program is gone")


def test_hostile_text_stays_text():
    flags = ("--calls", "launch", "--junit", "junit.xml")
    done = recorded("sweep", flags, [USER, "hostile", f"#{HOSTILE}"])
    shown = r']]></failure><b>&"\x1b[2J\x07\xff'
    assert classes(done) == ["ignored"]
    assert shown in done.output
    assert is_inert(done.output)
    (failure,) = junit().iter("failure")
    assert shown in failure.text
    assert list(junit().iter("b")) == []


def test_junit_on_standard_output_is_all_that_is_there():
    done = cufault("sweep", *ALLOCS, "--junit", "-", "--", USER, "ignored")
    assert problems(ElementTree.fromstring(done.stdout)) == [[("failure", "ignored")]]
    assert "1 ignored" in done.stderr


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
