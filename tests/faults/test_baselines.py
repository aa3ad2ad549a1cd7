"""The kept records show today's catalogue passing on a real GPU."""

import json
import re

import pytest
from catalogue import cases, runtime
from programs import SOURCE
from records import BASELINES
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


def test_it_passes_all_but_the_cases_that_one_gpu_or_the_detector_cannot_run(record):
    listed = {case["name"]: case for case in cases()}
    for result in record["results"]:
        case = listed[result["case"]]
        cannot_run = case["needs"]["devices"] > 1 or case["detectors"][result["detector"]]["unfit"]
        assert result["verdict"] == ("skip" if cannot_run else "pass"), result["case"]


def test_each_control_checked_its_result(record):
    for result in record["results"]:
        for attempt in result["attempts"]:
            assert "result" in [step["point"] for step in attempt["control"]["steps"]], result[
                "case"
            ]


def test_no_expectation_has_changed_since(record):
    """A changed one needs a run on a GPU, and a new record."""
    if record["environment"]["runtime"] != runtime():
        pytest.skip("the record is of another runtime than this build")
    listed = {case["name"]: case["detectors"] for case in cases()}
    for result in record["results"]:
        assert result["expected"] == listed[result["case"]][result["detector"]]["expected"]


def test_the_fence_catches_the_stray_global_accesses_that_the_sanitizer_does():
    (path,) = (path for path in PATHS if path.stem.endswith("all-detectors"))
    results = {
        (each["case"], each["detector"]): each for each in json.loads(path.read_text())["results"]
    }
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
    assert f"all {len(stray)};" in (SOURCE / "docs/fence.md").read_text()
    assert [case for case in stray if not results[case, "fence"]["detected"]] == []
