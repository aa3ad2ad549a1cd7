"""`diff` and `fleet` on traces."""

import gzip
import json
from pathlib import Path

import pytest
import schemas
from driver_programs import cufault
from traces import CHAIN, details, diff, trace

LOOP = "alloc=64 set=1 times=300 divide=1.001 get"


def difference(*names):
    done = diff(*names)
    schemas.validate(done.record)
    assert (done.returncode, done.record["verdict"]) == (1, "changed")
    return done.record["trace"]["difference"]


def test_two_runs_are_the_same():
    trace("a", CHAIN)
    trace("b", CHAIN)
    done = diff("a", "b")
    assert (done.returncode, done.record["headline"]) == (
        0,
        "same: no change (4 operations compared)",
    )


@pytest.mark.parametrize("effect", ["flip,at=22", "nan"])
def test_a_corrupted_output_is_traced_to_its_launch(effect):
    trace("a", LOOP)
    trace("b", LOOP, f"--inject=launch:kernel=divide,nth=137,{effect}")
    for names in ("ab", "ba"):
        found = difference(*names)
        assert "launch 137 of divide" in found["finding"]["message"]
        assert (found["operation"], found["inputs_equal"], found["other_kernel"]) == (
            137,
            True,
            False,
        )
        assert (found["reaches_host"], details(found["finding"])["buffer"]) == (
            True,
            "64 bytes, argument 1",
        )


def test_a_change_that_never_reaches_the_host_is_a_difference():
    steps = "alloc=64 set=1 set=2 get"
    trace("a", steps)
    trace("b", steps, "--inject=launch:nth=1,flip")
    assert difference("a", "b")["reaches_host"] is False


def test_a_workspace_does_not_hide_its_kernels_wrong_output():
    steps = "alloc-async=64 keep=w alloc=64 times=3 with-scratch=w get"
    trace("a", steps)
    trace("b", steps, "--inject=launch:nth=2,flip,at=22")
    assert "launch 2 of with_scratch" in difference("a", "b")["finding"]["message"]


def test_other_arguments_are_told_from_a_wrong_result():
    trace("a", "alloc=64 set=1 divide=2 get")
    trace("b", "alloc=64 set=1 divide=3 get")
    assert difference("a", "b")["inputs_equal"] is False


def test_the_same_results_in_another_order_are_a_difference():
    trace("a", "alloc=64 set=1 get set=2 get")
    trace("b", "alloc=64 set=2 get set=1 get")
    assert difference("a", "b")["operation"] == 0


def test_results_that_change_streams_are_a_difference():
    trace("a", "on=a alloc=64 set=1 get on=b alloc=64 set=2 get")
    trace("b", "on=a alloc=64 set=2 get on=b alloc=64 set=1 get")
    assert difference("a", "b")["operation"] == 0


def test_an_upload_that_varies_harmlessly_takes_no_blame():
    steps = "alloc-async=128 keep=w upload-random part=0,64 set=1 alloc=64 assign=w get"
    trace("a", steps)
    trace("b", steps, "--inject=launch:kernel=assign,flip")
    assert "launch 1 of assign" in difference("a", "b")["finding"]["message"]


@pytest.mark.parametrize("kernel", ["set_otherwise", "assign"])
def test_a_buffer_that_two_streams_write_does_not_shift_the_blame(kernel):
    halves = "alloc=64 keep=a on=a part=0,32 set=1 use=a on=b part=32,32 other-set=2 sync"
    trace("a", f"{halves} alloc=64 assign=a get", FAKE_EAGER="1")
    trace(
        "b",
        f"{halves} alloc=64 assign=a get",
        f"--inject=launch:kernel={kernel},flip",
        FAKE_EAGER="1",
    )
    assert difference("a", "b")["finding"]["kernel"] == kernel


@pytest.mark.parametrize(
    "steps",
    [
        "managed=64 write={} divide=2 sync",
        "alloc=64 set=1 get managed=64 hidden-fill={} sync",
        "alloc=64 set=1 get managed=64 hidden-fill={} sync free",
    ],
)
def test_a_write_that_no_argument_shows_is_a_difference_and_no_kernels_fault(steps):
    trace("a", steps.format(1))
    trace("b", steps.format(2))
    found = difference("a", "b")
    assert ("an unseen write" in found["finding"]["message"], found["inputs_equal"]) == (
        True,
        False,
    )


def test_a_result_that_is_missing_is_a_difference():
    trace("a", "alloc=64 set=1 get set=2 get")
    trace("b", "alloc=64 set=1 get")
    assert difference("a", "b")["operation"] == 2


def test_another_kernel_is_a_difference_only_if_its_result_is():
    trace("a", "alloc=64 set=1 divide=2 get")
    trace("b", "alloc=64 other-set=1 divide=2 get")
    trace("c", "alloc=64 other-set=3 divide=2 get")
    assert diff("a", "b").record["verdict"] == "same"
    found = difference("a", "c")
    assert found["other_kernel"]
    assert details(found["finding"])["choice"].endswith("old set\nnew set_otherwise")


def test_thread_timing_is_no_difference():
    for name in "abcdef":
        assert trace(name, "alloc=64 any-order", "--runs=1").returncode == 0
    assert {diff("a", name).record["verdict"] for name in "bcdef"} == {"same"}


def test_a_program_that_does_not_repeat_is_compared_up_to_there():
    steps = "alloc=64 set=1 divide=2 jitter=1 get"
    trace("a", steps)
    trace("b", steps)
    trace("c", steps, "--inject=launch:nth=2,flip")
    done = diff("a", "b")
    assert (done.returncode, done.record["verdict"]) == (3, "inconclusive")
    assert "the first 2 operations agree" in done.record["changes"][0]["new"]
    assert "of divide" in difference("a", "c")["finding"]["message"]


def test_a_failed_program_is_never_the_same():
    trace("a", f"{CHAIN} exit=1")
    assert diff("a", "a").returncode == 1


def test_text_and_markdown_say_where_they_part():
    trace("a", LOOP)
    trace("b", LOOP, "--inject=launch:nth=9,flip,at=22")
    done = cufault("diff", "a.json", "b.json", "--markdown=diff.md")
    for text in (done.stdout, Path("diff.md").read_text()):
        assert "the results part at launch 8 of divide" in text
        assert "still equal" in text


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode("utf-8-sig"),
    ],
)
def test_a_trace_is_read_however_it_was_saved(save):
    trace("a", LOOP)
    Path("b.json").write_bytes(save(Path("a.json").read_text()))
    assert diff("a", "b").returncode == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda record: record["operations"].pop(), "not as many as the summary says"),
        (
            lambda record: record["operations"].insert(1, "2 1 x"),
            "operations[1] is not an operation",
        ),
        (lambda record: record["sites"].pop(), "sites lacks the number"),
        (lambda record: record["sites"][0].update(id="7"), "sites[0].id is not 16"),
    ],
)
def test_a_damaged_trace_is_refused_with_the_cause(damage, cause):
    record = trace("a", CHAIN).record
    damage(record)
    Path("b.json").write_text(json.dumps(record))
    done = diff("a", "b")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def fleet_of(*records):
    Path("fleet").mkdir()
    for number, record in enumerate(records):
        environment = record["environment"] | {"host": f"node{number}", "uuid": f"GPU-{number}"}
        Path(f"fleet/{number}.json").write_text(json.dumps(record | {"environment": environment}))
    done = cufault("fleet", "fleet", "--json=-")
    nodes = json.loads(done.stdout)["nodes"]
    return done.returncode, [
        [each["text"] for each in node["gpus"][0]["problems"]] for node in nodes
    ]


def test_a_fleet_that_agrees_is_healthy():
    same = trace("a", "alloc=64 set=1 divide=2 get").record
    other_kernel = trace("b", "alloc=64 other-set=1 divide=2 get").record
    assert fleet_of(same, same, other_kernel) == (0, [[], [], []])


def test_fleet_finds_the_one_gpu_that_differs():
    right = trace("a", LOOP).record
    wrong = trace("b", LOOP, "--inject=launch:kernel=divide,nth=5,flip,at=22").record
    exit_code, (first, (odd,), third) = fleet_of(right, wrong, right)
    assert (exit_code, first, third) == (1, [], [])
    assert odd.startswith("its results part from those of 2 other GPUs at launch 5 of divide")


def test_a_gpu_whose_trace_cannot_be_judged_is_no_pass():
    usual = trace("a", "alloc=64 set=1 divide=2 get").record
    varying = trace("b", "alloc=64 set=1 divide=2 get jitter=1 get").record
    exit_code, (_, _, problems) = fleet_of(usual, usual, varying)
    assert (exit_code != 0, "its trace cannot be judged" in problems[-1]) == (True, True)


def test_of_two_gpus_either_may_be_wrong():
    wrong = trace("b", LOOP, "--inject=launch:nth=5,flip,at=22").record
    exit_code, problems = fleet_of(trace("a", LOOP).record, wrong)
    assert (exit_code, list(map(len, problems))) == (1, [1, 1])
