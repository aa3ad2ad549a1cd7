"""What can be seen of the catalogue without a GPU."""

import json

import pytest
from programs import CATALOGUE, CUFAULT, SOURCE, SUITES, execute, run, without_gpu
from schemas import validate

DRIVERS = CATALOGUE.parent / "drivers"


@pytest.fixture(scope="module")
def cases():
    no_driver = without_gpu(LD_AUDIT=str(DRIVERS / "hide-driver.so"))
    document = json.loads(execute(CUFAULT, "list", "--json", "-", env=no_driver).stdout)
    validate(document)
    return document["cases"]


def test_each_case_explains_itself_and_points_at_its_line(cases):
    assert len(cases) >= 32
    for case in cases:
        assert case["mistake"].endswith(".")
        assert case["remedy"].endswith(".")
        file = SOURCE / case["source"]["file"]
        assert file.parent.name == case["name"].split("/")[0]
        assert f'"{case["name"]}"' in file.read_text().splitlines()[case["source"]["line"]]


def test_the_cases_that_need_no_gpu_run_and_the_rest_say_why_not(cases):
    done = run()
    anywhere = {case["name"] for case in cases if case["needs"]["gpu"] != "always"}
    assert len(anywhere) == 4
    for name, result in done.results.items():
        expected = ("pass", None) if name in anywhere else ("skip", "needs a GPU")
        assert (result["verdict"], result["reason"]) == expected
    assert done.exit_code == 3


def test_an_old_driver_is_exit_4_and_never_no_gpu():
    done = run("--allow-no-gpu", env=without_gpu(LD_LIBRARY_PATH=str(DRIVERS / "old")))
    assert done.exit_code == 4
    assert "11.4" in done.console
    assert f"runtime {done.record['environment']['runtime']}" in done.console
    assert "no GPU" not in done.console


def test_an_old_driver_fails_ctest_and_googletest_too():
    env = without_gpu(LD_LIBRARY_PATH=str(DRIVERS / "old"), CUFAULT_ALLOW_NO_GPU="1")
    assert execute(CATALOGUE, "--ctest", "labels/one_based", env=env).returncode == 4
    done = execute(SUITES / "gtest_faults", "--gtest_filter=PassesWithoutFixture.*", env=env)
    assert done.returncode == 1
    assert "11.4" in done.stdout


def test_the_stub_is_named_as_the_reason_for_no_gpu():
    done = run("labels", env=without_gpu(LD_LIBRARY_PATH=str(DRIVERS / "stub")))
    assert "stub" in done.record["environment"]["gpu_problem"]


@pytest.mark.parametrize(
    "path", sorted((SOURCE / "reports/baselines").glob("run-*.json")), ids=lambda path: path.name
)
def test_a_baseline_is_a_whole_run_whose_controls_checked_their_results(path):
    record = json.loads(path.read_text())
    validate(record)
    assert record["complete"]
    assert record["environment"]["gpu"]
    for result in record["results"]:
        assert result["verdict"] == "pass"
        for attempt in result["attempts"]:
            assert "result" in [step["point"] for step in attempt["control"]["steps"]]
