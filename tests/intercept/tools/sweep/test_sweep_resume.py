"""Continuing a sweep from its record."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from driver_programs import PYTHON_USER, USER, cufault, needs_plain_shim, read_record, with_driver
from processes import wait_until
from programs import CUFAULT, SOURCE
from sweeps import ALLOCS, SHARED, junit, problems

RECORD = Path("record.json")
RESUME = ("sweep", *ALLOCS, "-j1", "--json", RECORD, "--resume")


def resume(parts, *flags, program=USER, **variables):
    return cufault(*RESUME, *flags, "--", program, *parts.split(), **variables)


def tried(done):
    """The classes of the sites that this attempt tested."""
    return re.findall(r"(?m)^\[ *\d+/\d+\] (\w+)", done.stdout)


def recorded_classes():
    return [site["class"] for site in read_record()["sites"]]


def edit_record(change):
    record = read_record()
    change(record)
    RECORD.write_text(json.dumps(record))


def assert_refused(why, *arguments, **options):
    before = RECORD.read_bytes()
    done = resume(*arguments, **options)
    assert (done.returncode, tried(done), RECORD.read_bytes()) == (2, [], before)
    assert why in done.stderr
    assert not Path("record.untested.json").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_goes_on_where_it_was(number, tmp_path_factory):
    parts = "ignored reported hung recovered"
    command = [CUFAULT, *RESUME, SHARED, "--timeout", "300", "--", USER, *parts.split()]
    scratch = tmp_path_factory.mktemp("killed")  # SIGKILL leaves the runs' folders behind.
    with subprocess.Popen(command, env=with_driver(TMPDIR=str(scratch))) as process:
        try:
            wait_until(Path("hanging").exists, "the program hangs")
            wait_until(lambda: RECORD.exists() and len(recorded_classes()) == 2, "both are saved")
            process.send_signal(number)
            process.wait(30)
        finally:
            process.kill()
    stopped = read_record()
    assert not stopped["complete"]
    assert stopped["summary"]["exit_code"] == (130 if number == signal.SIGINT else 3)

    done = resume(parts, SHARED, "--timeout", "2", "--allow", "hung", "--junit", "junit.xml")
    record = read_record()
    assert (done.returncode, tried(done)) == (1, ["hung", "recovered"])
    assert "Resuming after 2 finished sites" in done.stdout
    assert (record["complete"], record["resumed"], record["summary"]["planned"]) == (True, 2, 4)
    assert record["sites"][:2] == stopped["sites"]
    assert problems(junit()) == [[("failure", "ignored")], [], [("skipped", "hung")], []]


def test_without_a_record_it_starts_and_with_a_whole_one_it_repeats_nothing():
    first = resume("ignored crashed")
    assert (first.returncode, tried(first)) == (1, ["ignored", "crashed"])
    assert "no results to resume" in first.stderr
    sites = read_record()["sites"]
    again = resume("ignored crashed")
    assert (again.returncode, tried(again), read_record()["sites"]) == (1, [], sites)
    allowed = resume("ignored crashed", "--allow", "ignored,crashed")
    assert (allowed.returncode, [site["failed"] for site in read_record()["sites"]]) == (
        0,
        [False, False],
    )


def test_a_hang_is_repeated_only_with_more_time():
    assert tried(resume("hung", "--timeout", "1")) == ["hung"]
    sites = read_record()["sites"]
    assert (tried(resume("hung", "--timeout", "1")), read_record()["sites"]) == ([], sites)
    edit_record(lambda record: record["sites"][0]["program"].update(seconds=0.5))
    assert tried(resume("hung", "--timeout", "1")) == ["hung"]


def test_a_run_that_was_killed_or_missed_its_call_is_repeated():
    def change(record):
        record["sites"][0]["program"]["signal"] = signal.SIGTERM
        record["sites"][1]["class"] = "not_reached"

    resume("crashed reported ignored")
    edit_record(change)
    assert tried(resume("crashed reported ignored")) == ["crashed", "reported"]


def test_a_site_that_hung_the_gpu_is_not_repeated_and_never_passes():
    arguments = ("gpu_hung reported", "--timeout", "2", "--allow", "hung")
    assert resume(*arguments, FAKE_ENDLESS_KERNEL="spin").returncode == 4
    done = resume(*arguments, FAKE_ENDLESS_KERNEL="spin")
    assert (done.returncode, tried(done)) == (4, ["reported"])
    assert "GPU work pending" in read_record()["summary"]["reason"]


@pytest.mark.parametrize(
    ("parts", "flags", "variables", "why"),
    [
        ("ignored", [], {}, "another command"),
        ("reported", ["--calls", "copy"], {}, "another --calls (alloc; now alloc,copy)"),
        ("reported", ["--refuse", "copy"], {}, "another --refuse (none; now copy)"),
        ("reported", ["--check", "true"], {}, "another --check"),
        ("reported", [SHARED], {}, "another isolation"),
        ("reported", ["--shard", "1/2"], {}, "another selection (none; now --shard 1/2)"),
        ("reported", [], {"CUDA_LAUNCH_BLOCKING": "1"}, "another CUDA_LAUNCH_BLOCKING"),
    ],
)
def test_other_settings_are_refused(parts, flags, variables, why):
    resume("reported")
    assert_refused(why, parts, *flags, **variables)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda record: record["environment"].update(gpu="Other"), "another GPU (Other; now "),
        (lambda record: record["sites"][0].update(id="0" * 16), "no longer reaches 1 of"),
        (lambda record: record["sites"][0].update({"class": "new"}), "sites[0].class"),
        (lambda record: record.pop("program_files"), "an older cufault"),
        (lambda record: record.update(version=2), "upgrade cufault"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(change, why):
    resume("reported")
    edit_record(change)
    assert_refused(why, "reported")


def test_a_record_of_the_first_release_is_read_and_refused():
    shutil.copy(SOURCE / "tests/stored/sweep.json", RECORD)
    assert_refused("another command", "reported")


def test_a_rebuilt_program_is_refused_but_a_touched_one_is_not():
    copy = Path(shutil.copy(USER, "program")).absolute()
    resume("reported", program=copy)
    copy.touch()
    assert resume("reported", program=copy).returncode == 0
    copy.write_bytes(copy.read_bytes() + b"\0")
    assert_refused("'program' has changed", "reported", program=copy)


@needs_plain_shim
def test_an_edited_script_is_refused():
    script = Path(shutil.copy(PYTHON_USER, "script.py"))
    resume("script.py", program=sys.executable)
    script.write_text(script.read_text() + "# edited\n")
    assert_refused("'script.py' has changed", "script.py", program=sys.executable)


def test_a_failure_is_kept_although_the_clean_runs_no_longer_reach_its_site():
    resume("ignored reported")
    edit_record(lambda record: record["sites"][0].update(id="0" * 16))
    gone = read_record()["sites"][0]
    assert tried(resume("ignored reported")) == ["ignored"]
    assert read_record()["sites"][-1] == gone


def test_an_attempt_that_cannot_start_loses_no_result():
    resume("reported ignored")
    edit_record(lambda record: record["sites"].pop())
    assert resume("reported ignored", FAKE_MPS="1").returncode == 3
    assert recorded_classes() == ["reported"]
    assert tried(resume("reported ignored")) == ["ignored"]
    assert not Path("record.untested.json").exists()


def test_only_a_file_can_be_resumed():
    done = cufault("sweep", "--resume", "--json", "-", "--", USER, "reported")
    assert (done.returncode, done.stdout) == (2, "")
    assert "regular file" in done.stderr
