from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from programs import CUFAULT, execute
from records import (
    LAUNCH,
    accept,
    another_error,
    ask,
    bench_record,
    result,
    run_record,
    save,
    with_gate,
    with_nothing_passed,
    with_time,
    with_verdict,
    without,
)

NODES = ("n1", "n2", "n3")
HOURS_AGO = {"before": 200, "after": 1}
DRIVERS = {"before": "580.1.2", "after": "595.3.4"}
UPGRADE = ("--baseline", "before", "--expect-driver", "595.3.4", "--nodes", "nodes")


def ago(hours):
    return f"{datetime.now(timezone.utc) - timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"


def put(node, record, gpu=0, folder="after", hours=None, **environment):
    """Saves the record as that of one GPU."""
    driver = DRIVERS[folder]
    record["started"] = ago(hours or HOURS_AGO[folder])
    record["environment"] |= {"host": node, "uuid": f"GPU-{node}-{gpu}"}
    record["environment"] |= dict.fromkeys(["driver", "kernel_module", "libcuda"], driver)
    record["environment"] |= environment
    return save(
        f"{folder}/{record['format'].removeprefix('cufault-')}-{node}-gpu{gpu}.json", record
    )


@pytest.fixture(autouse=True)
def _three_nodes_of_two_gpus(_own_folder):
    for folder in DRIVERS:
        for node in NODES:
            for gpu in (0, 1):
                put(node, run_record(), gpu, folder)
                put(node, with_time(bench_record(), 9, 10, 11), gpu, folder)
    Path("nodes").write_text("\n".join(NODES))


def remove(pattern):
    for path in Path().glob(pattern):
        path.unlink()


def problems(*arguments):
    """The kinds of problem of each node that has any."""
    answer = ask("fleet", "after", *arguments)
    found = {
        node["name"]: {each["kind"] for part in (node, *node["gpus"]) for each in part["problems"]}
        for node in answer["nodes"]
        if not node["ok"]
    }
    assert answer.exit_code == int(bool(found))
    assert all(name in answer.text for name in found)
    return found


def test_a_good_upgrade_is_ok():
    answer = ask("fleet", "after", *UPGRADE)
    assert (answer.exit_code, answer["headline"]) == (0, "ok: 6 GPUs on 3 nodes")
    assert [(group["gpus"], group["usual"]) for group in answer["groups"]] == [(6, True)]


def test_the_odd_gpu_is_named_with_what_differs_though_it_passes():
    put("n2", another_error(), gpu=1)
    assert problems() == {"n2": {"odd"}}
    answer = ask("fleet", "after")
    assert f"n2 (GPU-n2-1): group B differs from group A in {LAUNCH}" in answer.text
    assert "InvalidConfiguration" in answer["groups"][1]["differences"][0]["new"]


def test_in_a_tie_no_group_is_usual_unless_one_fails_less():
    remove("after/*-n3-*")
    for gpu in (0, 1):
        put("n1", another_error(), gpu)
    assert problems() == {"n1": {"odd"}, "n2": {"odd"}}
    for gpu in (0, 1):
        put("n1", with_verdict(another_error(), "wrong_error"), gpu)
    assert problems() == {"n1": {"odd", "failed"}}


def test_gpus_are_compared_only_with_their_own_model_and_selection():
    record = another_error()
    record["environment"]["gpu"] = "Tesla T4"
    put("n1", record)
    quiet = with_verdict(run_record(), "skip")
    quiet["selection"]["max_risk"] = "quiet"
    put("n2", quiet)
    assert problems() == {}
    assert "1 GPU, NVIDIA H100 80GB HBM3, --max-risk quiet" in ask("fleet", "after").text


def test_the_wording_of_a_skip_makes_no_gpu_odd():
    for number, node in enumerate(NODES):
        for gpu in (0, 1):
            record = with_verdict(run_record(), "skip")
            result(record, LAUNCH)["reason"] = f"{number} MiB is available"
            put(node, record, gpu)
    assert problems() == {}


def test_a_change_that_all_share_needs_the_baseline_and_can_be_accepted():
    for node in NODES:
        for gpu in (0, 1):
            put(node, another_error(), gpu)
    assert problems() == {}
    assert problems(*UPGRADE) == {node: {"changed"} for node in NODES}
    assert f"{LAUNCH}: error, on 6 GPUs (n1, n2, n3)" in ask("fleet", "after", *UPGRADE).text
    assert problems(*UPGRADE, *accept({"case": LAUNCH, "kind": "error"})) == {}


def test_a_failure_that_all_share_is_a_problem_unless_it_is_accepted():
    for node in NODES:
        for gpu in (0, 1):
            put(node, with_verdict(run_record(), "missed"), gpu)
    assert problems() == {node: {"failed"} for node in NODES}
    accepted = accept({"case": LAUNCH, "kind": "failed"})
    assert problems(*UPGRADE, *accepted) == problems(*accepted) == {}
    assert ask("fleet", "after")["nodes"][0]["gpus"][0]["problems"][0]["cases"] == [LAUNCH]


def test_a_slow_gpu_and_a_slower_driver():
    put("n3", with_time(bench_record(), 19, 20, 21))
    assert problems() == {"n3": {"slow"}}
    assert problems("--tolerance", "100") == {}
    for node in NODES:
        for gpu in (0, 1):
            put(node, with_time(bench_record(), 19, 20 + gpu, 22), gpu)
    assert problems() == {}
    answer = ask("fleet", "after", *UPGRADE)
    assert answer.exit_code == 1
    assert [(each["change"]["kind"], each["gpus"]) for each in answer["changes"]] == [("slower", 6)]


def test_a_faster_driver_is_shown_and_is_no_problem():
    for node in NODES:
        for gpu in (0, 1):
            put(node, with_time(bench_record(), 4, 5, 6), gpu)
    assert problems(*UPGRADE) == {}
    assert "faster, on 6 GPUs" in ask("fleet", "after", *UPGRADE).text


@pytest.mark.parametrize(
    "environment",
    [
        {"kernel_module": "580.1.2"},
        {"libcuda": "580.1.2"},
        {"kernel_module": None, "libcuda": None, "driver": "595.3.41"},
        {"kernel_module": None, "libcuda": None, "driver": None},
    ],
)
def test_a_node_that_never_upgraded(environment):
    put("n1", run_record(), **environment)
    assert problems(*UPGRADE) == {"n1": {"wrong_driver"}}


def test_the_expected_driver_may_be_a_branch():
    assert problems("--expect-driver", "595") == {}
    assert len(problems("--expect-driver", "59")) == 3


def test_a_candidate_library_stands_for_the_driver_only_if_all_try_one():
    put("n1", run_record(), kernel_module="580.1.2", driver_dir="/opt/595")
    assert problems("--expect-driver", "595") == {"n1": {"wrong_driver"}}
    answer = ask("fleet", "after/run-n1-gpu0.json", "--expect-driver", "595")
    assert answer.exit_code == 0
    assert answer["warnings"][0].startswith("n1: --driver-dir tries a user-mode driver only")
    assert answer["nodes"][0]["gpus"][0]["driver"] == "595.3.4 over module 580.1.2"


def test_what_weakens_a_comparison_is_said_with_its_nodes():
    record = run_record() | {"xids": None}
    record["environment"]["suites"][0]["build"] = "f00d"
    put("n2", record, ecc=False, libcuda=None)
    answer = ask("fleet", "after", *UPGRADE)
    assert answer.exit_code == 0
    assert [warning[:30] for warning in answer["warnings"]] == [
        "n2: ecc is false, but true on ",
        "n2: ecc was true, and is false",
        "n2: the run's Xids are unknown",
        "n2: the suite's build differs,",
        "n2: the version of the libcuda",
    ]


def test_a_node_that_ran_less_than_its_baseline_has_changed():
    record = without(run_record())
    record["selection"]["globs"] = ["labels"]
    put("n1", record)
    assert problems(*UPGRADE) == {"n1": {"changed"}}
    assert "2 different selections" in ask("fleet", "after").text


def test_the_order_of_results_makes_no_gpu_odd():
    record = run_record()
    record["results"].reverse()
    put("n1", record)
    assert problems(*UPGRADE) == {}


def test_a_vanished_gpu_does_not_live_on_in_an_earlier_rounds_file():
    put("n1", run_record(), gpu=1, hours=2, devices=2)
    put("n1", run_record(), gpu=0, devices=1)
    put("n2", run_record(), devices=3)
    assert problems() == {"n1": {"stale"}, "n2": {"missing_gpu"}}


def test_the_baseline_may_be_in_several_folders_with_the_accepted_changes():
    Path("wave").mkdir()
    for path in Path("before").glob("*-n3-*"):
        path.rename("wave" / path.relative_to("before"))
    save("before/accepted.json", {"accepted": []})
    assert problems(*UPGRADE, "--baseline", "wave") == {}


@pytest.mark.parametrize("flags", [UPGRADE, UPGRADE[:2], UPGRADE[4:]])
def test_a_missing_node(flags):
    remove("after/*-n2-*")
    assert problems(*flags) == {"n2": {"missing_node"}}


def test_a_node_that_is_not_in_this_wave_is_not_missed():
    remove("after/*-n2-*")
    Path("nodes").write_text("n1\nn3\n")
    assert problems(*UPGRADE) == {}


def test_a_missing_gpu_shows_against_the_baseline_or_a_count():
    remove("after/*-n2-gpu1.json")
    assert problems(*UPGRADE) == {"n2": {"missing_gpu"}}
    Path("nodes").write_bytes("# Rack 4\r\nn1 2\r\n\r\nn2\t2  # new\r\nn3\r\nn3".encode("utf-16"))
    assert problems("--nodes", "nodes") == {"n2": {"missing_gpu"}}


def test_a_comment_ends_at_any_kind_of_line_end():
    Path("nodes").write_bytes(b"n1 # old\rn2\rn3\rn4")
    assert problems("--nodes", "nodes") == {"n4": {"missing_node"}}


def test_a_node_without_a_gpu_is_never_ok():
    record = run_record(host="n4", gpu=None, uuid=None, gpu_problem="the driver shows no device")
    save("after/run-n4-gpu0.json", record)
    assert problems() == {"n4": {"missing_gpu"}}


def test_a_gpu_may_move_but_a_new_one_has_no_baseline():
    for record in (run_record(), with_time(bench_record(), 9, 10, 11)):
        put("n1", record, uuid="GPU-n2-0")
        put("n2", record, uuid="GPU-new")
    assert problems(*UPGRADE) == {"n1": {"missing_gpu"}, "n2": {"no_baseline"}}


@pytest.mark.parametrize("pattern", ["after/bench-n3-gpu0.json", "after/run-n3-gpu0.json"])
def test_a_gpu_that_lacks_one_of_its_records(pattern):
    remove(pattern)
    assert problems() == {"n3": {"missing_record"}}


def test_a_benchmark_that_no_node_ran_is_missed_against_the_baseline():
    remove("after/bench-*")
    assert problems(*UPGRADE) == {node: {"missing_record"} for node in NODES}


def test_stale_records():
    put("n1", run_record(), hours=30)
    assert problems("--nodes", "nodes") == problems("--max-age", "2") == {"n1": {"stale"}}
    assert problems(*UPGRADE, "--max-age", "48") == {}
    assert problems("--baseline", "after", "--max-age", "48") == {node: {"stale"} for node in NODES}


def test_what_a_record_says_against_itself():
    put("n1", run_record() | {"complete": False})
    put(
        "n2",
        run_record()
        | {"xids": {"source": "nvml", "seen": [{"xid": 48, "count": 1, "expected": False}]}},
    )
    put("n3", run_record() | {"summary": {"exit_code": 1, "reason": "Too many skips."}})
    assert problems(*UPGRADE) == {"n1": {"incomplete"}, "n2": {"xid"}, "n3": {"failed"}}


def test_two_records_of_one_gpu_are_a_problem_but_one_named_twice_is_not():
    assert problems("./after/run-n1-gpu0.json") == {}
    assert problems("before/run-n1-gpu0.json") == {"n1": {"duplicate"}}


def test_a_bad_record_in_the_baseline_is_one_bad_node():
    Path("before/run-n1-gpu0.json").write_text("{")
    assert problems(*UPGRADE) == {"n1": {"unreadable", "no_baseline"}}


def test_names_match_with_or_without_their_domain():
    Path("nodes").write_text("n1.rack.example\nn2\nn3\nn4\n")
    for record in (run_record(), with_time(bench_record(), 9, 10, 11)):
        put("n4.rack.example", record)
    assert problems("--nodes", "nodes") == {}


def test_its_own_output_may_lie_among_the_records_but_may_not_replace_one():
    for _ in range(2):
        assert execute(CUFAULT, "fleet", "after", "--json", "after/fleet.json").returncode == 0
    for record in ("after/run-n1-gpu0.json", "before/run-n1-gpu0.json"):
        assert execute(CUFAULT, "fleet", "after", *UPGRADE, "--json", record).returncode == 2
    assert problems(*UPGRADE) == {}


def test_no_record_is_not_ok():
    remove("after/*")
    assert ask("fleet", "after").exit_code == 3
    assert execute(CUFAULT, "fleet", "aftr").returncode == 2


@pytest.mark.parametrize(
    ("flags", "nodes", "cause"),
    [
        (["--baseline", "absent"], "", "--baseline 'absent' has no record"),
        (["--expect-driver", "r595"], "", "--expect-driver takes a version"),
        (["--expect-driver", ""], "", "--expect-driver takes a version"),
        (["--expect-driver", "595."], "", "--expect-driver takes a version"),
        (["--max-age", "1d"], "", "--max-age takes a number"),
        (["--nodes", "nodes"], "# none\n", "it names no node"),
        (["--nodes", "nodes"], "n1\nn[2-3]\n", "line 2 ('n[2-3]') is a list"),
        (["--nodes", "nodes"], "n1 n2\n", "line 1 ('n1 n2') is not a node's name"),
    ],
)
def test_bad_usage(flags, nodes, cause):
    Path("nodes").write_text(nodes)
    done = execute(CUFAULT, "fleet", "after", *flags)
    assert done.returncode == 2
    assert cause in done.stderr


def test_one_uuid_under_several_node_names():
    for node in ("n2", "n3"):
        for record in (run_record(), with_time(bench_record(), 9, 10, 11)):
            put(node, record, uuid="GPU-n1-0")
    assert problems() == {node: {"duplicate"} for node in NODES}


def test_a_record_dated_in_the_future_is_stale():
    put("n1", run_record(), hours=-24 * 800)
    put("n2", run_record(), hours=-0.05)
    assert problems("--max-age", "2") == problems(*UPGRADE) == {"n1": {"stale"}}


def test_a_measured_benchmark_must_have_a_time():
    record = with_time(bench_record(), 9, 10, 11)
    record["results"] = [each for each in record["results"] if each["benchmark"] != "launch/queued"]
    put("n2", record)
    assert problems() == {"n2": {"incomplete"}}


def test_a_record_with_fewer_results_than_planned_or_none_that_passed():
    short = run_record()
    short["summary"]["planned"] = 211
    for record, kind in ((short, "incomplete"), (with_nothing_passed(), "failed")):
        for node in NODES:
            for gpu in (0, 1):
                put(node, record, gpu)
        assert problems() == {node: {kind} for node in NODES}


def test_a_time_too_noisy_to_compare_is_not_ok():
    put("n3", with_time(bench_record(), 10, 30, 40))
    assert problems() == problems(*UPGRADE) == {"n3": {"inconclusive"}}


def test_an_accepted_failure_does_not_hide_an_overhead_above_the_budget():
    record = with_gate(with_time(bench_record(), 9, 10, 11), "over")
    record["benchmarks"][0]["status"] = "error"
    put("n1", record)
    assert problems(*accept({"case": "*", "kind": "failed"})) == {"n1": {"failed"}}


def test_a_driver_or_ecc_setting_that_differs_from_the_others_is_named():
    put("n1", run_record(), ecc=False)
    put("n3", run_record(), libcuda="580.1.2", kernel_module="580.1.2")
    assert ask("fleet", "after")["warnings"] == [
        "n3: driver is 580.1.2, but 595.3.4 on 5 other GPUs",
        "n1: ecc is false, but true on 5 other GPUs",
    ]
