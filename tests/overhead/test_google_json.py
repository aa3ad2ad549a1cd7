"""cufault bench's times in Google Benchmark's JSON."""

import json
import statistics
from pathlib import Path

import pytest
from programs import CUFAULT, bench, execute

TIMES = {"off": [100_000, 107_000], "soft": [110_000, 117_000]}
FLAGS = ("--google-json", "--google-medians")


@pytest.fixture
def suite(fake_suite):
    def flags(cases, **script):
        return ("--suite", fake_suite(cases, source="fake_benchmarks.py", **script))

    return flags


def read(path="out.json"):
    return json.loads(Path(path).read_text())


def rows_of(name):
    return [row for row in read()["benchmarks"] if row["run_name"] == name]


def test_each_sample_of_one_process_is_a_repetition_and_the_aggregates_follow(suite):
    done = bench(*suite({"a": TIMES}, operations=10**9), "--samples", 8, FLAGS[0], "out.json")
    assert done.exit_code == 0
    name, times = "fake_suite/a/cold/soft", list(range(110, 118))
    rows = rows_of(name)
    assert rows[0] == {
        "name": name,
        "family_index": 2,
        "per_family_instance_index": 0,
        "run_name": name,
        "run_type": "iteration",
        "repetitions": 8,
        "repetition_index": 0,
        "threads": 1,
        "iterations": 1,
        "real_time": 110,
        "cpu_time": 110,
        "time_unit": "us",
        "bytes_per_second": pytest.approx(10**8 / 110e-6),
        "flops": pytest.approx(10**9 / 110e-6),
    }
    assert [(row["repetition_index"], row["real_time"]) for row in rows[:8]] == [*enumerate(times)]
    deviation = statistics.stdev(times)
    assert [(row["name"], row["aggregate_unit"], row["real_time"]) for row in rows[8:]] == [
        (f"{name}_mean", "time", 113.5),
        (f"{name}_median", "time", 113.5),
        (f"{name}_stddev", "time", pytest.approx(deviation)),
        (f"{name}_cv", "percentage", pytest.approx(deviation / 113.5)),
    ]
    assert {row["run_type"] for row in rows[8:]} == {"aggregate"}


def test_each_of_several_processes_is_one_repetition(suite):
    flags = suite({"a": {"off": [100_000, 100_000]}}, mode="host", slowdowns=[1, 1.2, 0.8, 1.1, 2])
    bench(*flags, FLAGS[0], "out.json")
    times = [row["real_time"] for row in rows_of("fake_suite/a/host/off")]
    assert times[:7] == [100, 120, 80, 110, 200, 122, 110]


def test_a_dashboard_gets_one_row_for_each_time_of_the_record(suite):
    done = bench(*suite({"a": TIMES}, mode="host", slowdowns=[1, 1.2, 2]), FLAGS[1], "out.json")
    assert [(row["name"], row["real_time"]) for row in read()["benchmarks"]] == [
        (
            f"fake_suite/a/host/{variant}",
            pytest.approx(done.result(variant)["microseconds"], abs=1e-3),
        )
        for variant in ("off", "control", "soft")
    ]


@pytest.mark.parametrize("flag", FLAGS)
def test_a_failed_benchmark_has_no_time_and_is_named(suite, flag):
    done = bench(*suite({"a": {"off": TIMES["off"]}, "b": "wrong"}), flag, "out.json")
    context = read()["context"]
    assert {row["run_name"] for row in read()["benchmarks"]} == {"fake_suite/a/cold/off"}
    assert (done.exit_code, context["cufault_exit_code"], context["gpu"]) == (1, "1", "Fake")
    assert context["cufault_measured"] == "1 of 2"
    assert context["cufault_not_measured"] == "fake_suite/b (wrong_result)"


@pytest.mark.parametrize("flag", FLAGS)
def test_standard_output_holds_only_the_json(suite, flag):
    done = execute(CUFAULT, "bench", *suite({"a": TIMES}), flag, "-")
    assert list(json.loads(done.stdout)) == ["context", "benchmarks"]


@pytest.mark.parametrize("flag", FLAGS)
def test_only_a_file_of_the_same_flag_is_replaced(suite, flag):
    def run(flag):
        return execute(CUFAULT, "bench", *suite({"a": TIMES}), flag, "out.json").returncode

    assert (run(flag), run(flag)) == (0, 0)
    assert [run(other) for other in (*FLAGS, "--json") if other != flag] == [2, 2]
    for foreign in ('{"context": {"num_cpus": 2}, "benchmarks": []}', '{"context": 1}'):
        Path("out.json").write_text(foreign)
        assert (run(flag), Path("out.json").read_text()) == (2, foreign)


def test_a_run_without_a_gpu_keeps_the_earlier_times(suite):
    bench(*suite({"a": TIMES}), FLAGS[0], "out.json")
    before = read()
    done = bench(*suite({"a": TIMES}, gpu={"error": 100}), "--allow-no-gpu", FLAGS[0], "out.json")
    assert (done.exit_code, done.record["summary"]["exit_code"], read()) == (3, 3, before)
    assert read("out.untested.json")["benchmarks"] == []
