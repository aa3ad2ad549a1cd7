"""What `cufault shake` finds, and what it leaves alone."""

import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from driver_programs import DRIVER, STEPS, cufault, needs_plain_shim, source_of, with_driver
from programs import SOURCE, run
from traces import CHAIN, details, failures, shake

SHAKE_STEPS = SOURCE / "tests/suites/shake_steps.cpp"
PRODUCE = "on=a alloc-async=64 keep=a set=1"
DOWNLOAD = f"{PRODUCE} pinned=64 copy=a"
UPLOAD = "on=a pinned=64 keep=p write=1 alloc=64 keep=d copy=p"
TAIL = "alloc=64 keep=a part=0,32 set=1 use=a"


def perturbations(done):
    return [each["perturbation"] for each in done.record["runs"]]


@pytest.mark.parametrize(
    "steps",
    [
        CHAIN,
        f"{PRODUCE} on=b after=a alloc=64 assign=a get",
        f"{PRODUCE} stream-sync on=b alloc=64 assign=a get",
        f"{PRODUCE} on=b after=a alloc=64 keep=b assign=a on=a after=b use=a free-async use=b get",
        f"{DOWNLOAD} stream-sync read",
        f"{DOWNLOAD} query read",
        f"{PRODUCE} pinned=4 part=3,1 keep=flag use=a part=3,1 keep=a use=flag copy=a poll",
        f"{UPLOAD} stream-sync use=p write=2 use=d get",
        f"{TAIL} part=0,32 get",
        "alloc=64 keep=a on=a part=0,32 set=1 use=a on=b part=32,32 set=2 sync use=a get",
        "alloc-async=64 keep=w alloc=64 set=1 with-scratch=w get",
        "alloc=64 any-order",
        "managed=64 set=1 sync read",
        "managed=64 hidden-fill=1 sync read alloc=64 set=1 get",
        "on=a managed=64 keep=m write=1 alloc=64 keep=d assign=m use=m read use=d get",
        "stream alloc=64 capture set=1 end-capture replay get",
    ],
)
def test_a_right_program_raises_no_alarm(steps):
    done = shake(steps)
    assert (done.exit_code, done.record["findings"]) == (0, []), done.output


@pytest.mark.parametrize(
    ("steps", "kind", "kernel", "words"),
    [
        (f"{TAIL} get", "output_not_written", "set", "leaves part of its buffer unwritten"),
        (f"{TAIL} alloc-async=64 copy=a get", "output_not_written", "set", "leaves part"),
        ("alloc=64 get", "output_not_written", None, "nothing has written"),
        (
            "managed=64 keep=a part=0,32 set=1 sync use=a read",
            "output_not_written",
            "set",
            "leaves",
        ),
        (f"{PRODUCE} alloc=64 add=a get", "uninitialised_read", "add", "nothing has written"),
        (
            "alloc-async=128 keep=w upload-random part=0,64 set=1 alloc=64 add=w get",
            "uninitialised_read",
            "add",
            "nothing has written",
        ),
        (
            f"{PRODUCE} call=cuEventElapsedTime on=b alloc=64 assign=a get",
            "missing_synchronisation",
            "assign",
            "yet to write",
        ),
        ("alloc=64 from-shared get", "uninitialised_read", "from_shared", "shared memory"),
        (f"{PRODUCE} alloc=128 assign=a get", "uninitialised_read", "assign", "out-of-bounds"),
        (
            f"{PRODUCE} free-async alloc=64 assign=a get",
            "uninitialised_read",
            "assign",
            "after free",
        ),
        (
            f"{PRODUCE} on=b alloc=64 assign=a get",
            "missing_synchronisation",
            "assign",
            "yet to write",
        ),
        (
            f"{PRODUCE} alloc=64 keep=b assign=a on=b use=a set=2 sync use=b get",
            "missing_synchronisation",
            "set",
            "may have yet to read",
        ),
        (
            f"{PRODUCE} on=b after=a alloc=64 keep=b assign=a on=a use=a free-async sync use=b get",
            "missing_synchronisation",
            "assign",
            "a buffer is freed",
        ),
        (
            "on=a alloc-async=64 keep=a memset=64 on=b alloc=64 assign=a get",
            "missing_synchronisation",
            "assign",
            "a memset",
        ),
        (f"{DOWNLOAD} read sync", "missing_synchronisation", None, "the host reads"),
        (f"{DOWNLOAD} read", "missing_synchronisation", None, "the host reads"),
        (f"{UPLOAD} use=p write=2 use=d get", "missing_synchronisation", None, "the host writes"),
        ("alloc=64 set=1 jitter=3 divide=2 get", "not_repeatable", "jitter", "same inputs"),
    ],
)
def test_a_mistake_is_named(steps, kind, kernel, words):
    done = shake(steps)
    (finding,) = failures(done)
    assert (done.exit_code, finding["kind"], finding["kernel"]) == (1, kind, kernel), done.output
    assert words in finding["message"]
    assert {"fix", "proof", "replay", "site"} <= details(finding).keys()


@pytest.mark.parametrize(
    ("outcomes", "words"),
    [("1212121", "same inputs"), ("121211212", "order in which its blocks")],
)
def test_a_race_that_happens_to_follow_the_fills_is_no_uninitialised_read(outcomes, words):
    os.mkfifo("outcomes")
    with Path("outcomes").open("r+b", buffering=0) as pipe:
        pipe.write(outcomes.encode() * 4)
        done = shake("alloc=4 set=1 race get")
    found = [(each["kind"], words in each["message"]) for each in failures(done)]
    assert found == [("not_repeatable", True)], done.output


def test_a_launch_beside_a_capture_leaves_the_capture_valid():
    done = shake("on=a alloc=4 set=1 sync capture set=2 on=b race on=a end-capture sync replay get")
    assert "blocks running one at a time" in done.output
    assert (done.exit_code, done.record["findings"]) == (0, []), done.output


def test_an_early_read_has_both_stacks():
    (finding,) = failures(shake(f"{DOWNLOAD} read sync"))
    assert finding["source"] == source_of(SHAKE_STEPS, "read")
    assert finding["other_stacks"][0]["stack"][0]["function"].count("copy_from") == 1


def test_only_the_pair_that_changes_a_result_is_blamed():
    harmless = "alloc=64 keep=c on=c part=0,32 other-set=1 use=c on=d part=32,32 divide=1 "
    done = shake(f"{harmless} {PRODUCE} on=b pitched=64 part=0,64 assign=a get")
    (finding,) = failures(done)
    assert finding["message"].startswith("missing synchronisation: assign at")
    assert " that set at " in finding["message"]


@pytest.mark.parametrize("steps", [f"{TAIL} get", f"{PRODUCE} on=b alloc=64 assign=a get"])
def test_the_seed_replays_the_finding_and_shows_the_output(steps):
    (finding,) = failures(shake(steps))
    done = cufault(*shlex.split(details(finding)["replay"])[1:], FAKE_EAGER="1")
    assert (done.returncode, finding["message"] in done.stdout) == (1, True)
    assert done.stdout.count("floats sum to -nan") == 1


@pytest.mark.parametrize(
    "steps", [f"{TAIL} get", f"{DOWNLOAD} read", "alloc=64 set=1 jitter=3 get"]
)
def test_a_finding_can_be_accepted_by_its_site(steps):
    (finding,) = failures(shake(steps))
    assert shake(steps, f"--ignore={details(finding)['site']}").exit_code == 0


def test_rounding_noise_is_reported_and_is_no_failure():
    done = shake("alloc=64 set=1 jitter=1e-6 divide=3 get")
    (finding,) = done.record["findings"]
    assert (done.exit_code, finding["kind"], finding["kernel"]) == (0, "noise", "jitter")


def test_rounding_noise_does_not_hide_a_mistake():
    done = shake(f"{PRODUCE} jitter=1e-6 alloc=64 add=a get")
    assert (done.exit_code, len(failures(done))) == (1, 1)
    assert "by far more than it varies" in details(failures(done)[0])["proof"]


@pytest.mark.parametrize(
    "steps",
    [
        "alloc=262144 keep=a part=0,262140 set=1 jitter=1e-6 use=a get",
        "alloc=262144 keep=a part=0,2048 set=1 jitter=1e-6 use=a part=2052,260092 set=1 use=a get",
        "alloc=64 set=1 jitter=1e-6 get managed=64 from-shared sync read",
    ],
)
def test_rounding_noise_does_not_hide_unwritten_memory_anywhere(steps):
    done = shake(steps)
    assert (done.exit_code, len(failures(done))) == (1, 1), done.output


def test_a_result_behind_a_pointer_in_memory_is_compared():
    steps = "managed=64 keep=m part=0,32 hidden-fill=1 sync use=m read alloc=64 set=1 get"
    assert shake(steps).exit_code == 1


def test_a_pair_that_cannot_be_reversed_is_no_pass_until_it_is_accepted():
    steps = f"{PRODUCE} call=cuStreamAddCallback on=b alloc=64 assign=a get"
    done = shake(steps)
    assert (done.exit_code, failures(done)) == (3, [])
    assert shake(steps, f"--ignore={done.reason.split()[-1].rstrip('.')}").exit_code == 0


def test_a_nan_is_a_finding_only_when_asked_for():
    steps = "alloc=64 set=0 divide=0 get"
    assert shake(steps).exit_code == 0
    assert [each["kind"] for each in failures(shake(steps, "--nan=auto"))] == ["non_finite"]


READ_BY_BOTH = "stream pinned=64 keep=p write=1 alloc=64 keep=d assign=p use=p"


@pytest.mark.parametrize(
    ("steps", "flags", "reason"),
    [
        ("alloc=64 set=1 sync", "", "no result reaches the host"),
        ("alloc=64 upload-random get", "", "a seed"),
        ("tensor=64 set=1 get", "", "pool stayed on"),
        (f"{PRODUCE} on=b alloc=64 share assign=a get", "", "CUDA IPC"),
        ("managed=64 keep=m write=random alloc=64 assign=m get", "", "a seed"),
        (CHAIN, "--seed=1234567812345616", "Nothing was delayed"),
        ("alloc=64 set=1 append=n divide-per-line=n divide=2 get", "--no-isolation", "same work"),
        ("alloc=64 set=1 append=n divide-if-even=n divide=2 get", "--no-isolation", "other work"),
        (f"{READ_BY_BOTH} save=out sync use=d get", "", "no operation had overtaken"),
        ("alloc=64 set=nan get", "--nan=auto", "Give that to --nan"),
        (CHAIN, "--max-runs=2", "raise --max-runs"),
    ],
)
def test_what_cannot_be_judged_is_no_pass(steps, flags, reason):
    done = shake(steps, flags)
    assert (done.exit_code, failures(done)) == (3, [])
    assert reason in done.reason


def test_a_program_that_fails_by_itself_is_run_once():
    done = shake(f"{CHAIN} exit=5")
    assert (done.exit_code, done.reason) == (
        1,
        "With nothing changed, the program exited with status 5.",
    )


def test_only_what_could_show_something_is_tried():
    assert perturbations(shake(CHAIN)) == ["none", "fills", "fills"]
    assert perturbations(shake(f"{DOWNLOAD} sync"))[3:] == ["watch", "natural"]


def test_only_the_first_run_changes_files():
    shake(f"{CHAIN} append=log.txt")
    assert Path("log.txt").read_text() == "a line\n"


@needs_plain_shim
def test_a_program_can_walk_a_folder_that_holds_tmpdir():
    Path("tmp").mkdir()
    script = f'test "$(find . -maxdepth 6 -name etc)" = "" && {STEPS} {CHAIN}'
    folder = str(Path("tmp").absolute())
    done = cufault("shake", "--", "sh", "-c", script, FAKE_EAGER="1", TMPDIR=folder)
    assert done.returncode == 0, done.stderr


def test_junit_has_each_finding():
    cufault("shake", "--junit=out.xml", "--", STEPS, *f"{TAIL} get".split(), FAKE_EAGER="1")
    kinds = [each.get("type") for each in ElementTree.parse("out.xml").iter("failure")]
    assert kinds == ["exit 1", "output_not_written"]


@pytest.mark.parametrize(
    "flag", ["--seed=12", "--seed=00000000000000ff", "--nan=int", "--ignore=x"]
)
def test_a_bad_value_is_refused(flag):
    done = cufault("shake", flag, "--", STEPS)
    assert (done.returncode, flag.split("=")[0] in done.stderr) == (2, True)


FOUND = {"point": "none", "finding": "changed_result"}


@needs_plain_shim
@pytest.mark.parametrize(
    ("fault", "control", "expected", "verdict"),
    [
        (f"{TAIL} get", CHAIN, FOUND, "pass"),
        (CHAIN, CHAIN, FOUND, "missed"),
        (f"{TAIL} get", f"{TAIL} get", FOUND, "control_failed"),
        (f"{TAIL} get", "alloc=64 upload-random get", FOUND, "skip"),
        ("alloc=64 set=1 sync", CHAIN, {"point": "none"}, "skip"),
        (f"{TAIL} get", "alloc=64 set=nan get", FOUND, "pass"),
    ],
)
def test_the_detector_judges_a_case_and_its_control(fake_suite, fault, control, expected, verdict):
    case = {"mistake": "silent", "fault": fault, "control": control, "expected": expected}
    script = {"program": str(STEPS), "libcuda": str(DRIVER), "detector": "shake"}
    suite = fake_suite({"memory/case": case}, source="fake_fenced_suite.py", **script)
    done = run("--suite", suite, "--detector", "shake", env=with_driver(FAKE_EAGER="1"))
    assert done.verdicts == {"memory/case": verdict}, done.console
