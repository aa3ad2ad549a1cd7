"""The baselines show today's catalogue passing on a real GPU."""

import json
import re

import pytest
from catalogue import cases, mistake_cases, runtime
from programs import SOURCE
from records import BASELINES, baseline_path
from schemas import validate

PATHS = sorted(BASELINES.glob("run-*.json"))


@pytest.fixture(scope="module", params=PATHS, ids=lambda path: path.name)
def record(request):
    return json.loads(request.param.read_text())


def test_it_is_a_whole_run_on_a_gpu(record):
    validate(record)
    assert record["complete"]
    assert record["environment"]["gpu"]
    assert (record["selection"]["globs"], record["selection"]["shard"]) == ([], None)


def find_unproven(catalogue, record, detectors):
    """Each case and detector that the record lacks, or for which it has the wrong verdict."""
    verdicts = {(each["case"], each["detector"]): each["verdict"] for each in record["results"]}
    unproven = []
    for case in catalogue:
        for detector in detectors:
            cannot_run = case["needs"]["devices"] > 1 or case["detectors"][detector]["unfit"]
            if verdicts.get((case["name"], detector)) != ("skip" if cannot_run else "pass"):
                unproven.append((case["name"], detector))
    return unproven


SHAKE = baseline_path("run", suffix="-shake")


def all_detectors_record():
    paths = [baseline_path("run", suffix="-all-detectors"), SHAKE]
    return {"results": [each for path in paths for each in json.loads(path.read_text())["results"]]}


def test_every_case_that_one_gpu_can_run_has_passed(record):
    assert find_unproven(cases(), record, record["selection"]["detectors"]) == []


def test_every_case_has_passed_under_every_detector_that_can_run_it():
    assert find_unproven(cases(), all_detectors_record(), cases()[0]["detectors"]) == []


def test_a_case_or_a_detector_that_never_ran_on_a_gpu_is_noticed():
    record, old = all_detectors_record(), mistake_cases()[0]
    new_case = old | {"name": "new/case"}
    assert find_unproven([old, new_case], record, ["plain"]) == [("new/case", "plain")]
    new_detector = old | {"detectors": {"new": {"unfit": None}}}
    assert find_unproven([new_detector], record, ["new"]) == [(old["name"], "new")]


def test_each_control_checked_its_result(record):
    for result in record["results"]:
        for attempt in [] if result.get("claim") else result["attempts"]:
            points = [step["point"] for step in attempt["control"]["steps"]]
            assert "result" in points, result["case"]


@pytest.mark.parametrize(
    "path", sorted({*PATHS, *BASELINES.glob("miscompiles-*")} - {SHAKE}), ids=lambda path: path.name
)
def test_each_known_bug_is_present_in_just_the_versions_that_it_gives(path):
    listed = {case["name"]: case["known_bug"] for case in cases()}
    seen = {
        each["case"]: each["known_bug"]
        for each in json.loads(path.read_text())["results"]
        if each["known_bug"] and each["attempts"]
    }
    assert len(seen) >= 25
    for case, bug in seen.items():
        assert bug["present"] == bug["known_in_version"], case
        assert listed[case].items() <= bug.items(), case


def test_no_expectation_has_changed_since(record):
    """A changed one needs a run on a GPU, and a new record."""
    if record["environment"]["runtime"] != runtime():
        pytest.skip("the record is of another runtime than this build")
    listed = {case["name"]: case["detectors"] for case in cases()}
    for result in record["results"]:
        assert result["expected"] == listed[result["case"]][result["detector"]]["expected"]


def test_the_fence_catches_the_stray_global_accesses_that_the_sanitizer_does():
    results = {(each["case"], each["detector"]): each for each in all_detectors_record()["results"]}
    stray = [
        case
        for (case, detector), result in results.items()
        if detector == "sanitizer"
        and result["attempts"]
        and re.match(
            r"Invalid __global__.*bounds|Use-after-free",
            (result["attempts"][0]["fault"]["report"] or {}).get("text", ""),
        )
    ]
    assert f"all {len(stray)};" in (SOURCE / "docs/reference/performance.md").read_text()
    assert [case for case in stray if not results[case, "fence"]["detected"]] == []


def test_the_docs_count_what_only_shake_catches_and_explain_what_nothing_does():
    ran = [
        each for each in all_detectors_record()["results"] if each["attempts"] and each["mistake"]
    ]
    by_others = {each["case"] for each in ran if each["detected"] and each["detector"] != "shake"}
    left = {each["case"] for each in ran} - by_others
    never = left - {each["case"] for each in ran if each["detected"]}
    performance = (SOURCE / "docs/reference/performance.md").read_text()
    assert f"catches {len(left)} of the" in performance
    assert f"catches {len(left - never)} of them" in performance
    table = (SOURCE / "docs/reference/detectors.md").read_text().split("caught by no detector")[1]
    assert set(re.findall(r"`(\w+/\w+)`", table.split("\n## ")[0])) == never
