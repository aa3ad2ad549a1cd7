"""What can be seen of cufault's own benchmarks without a GPU."""

import json
import sys

import pytest
from programs import CUFAULT, SOURCE, bench, execute
from records import BASELINES
from schemas import validate

WAYS = ["off", "hard", "soft", "prepass", "minmax", "sync", "blocking"]
RECORDS = sorted(BASELINES.glob("bench-*.json"))


def listing(*arguments):
    lines = execute(CUFAULT, "bench", "--list", *arguments).stdout.splitlines()
    return {name: variants.split(",") for name, variants in map(str.split, lines)}


def test_each_operation_is_timed_in_every_way_and_in_a_pipeline():
    benchmarks = listing()
    piped = {name.split("/")[1] for name in benchmarks if name.startswith("pipeline/")}
    assert len(piped) == 6
    assert {name.split("/")[0] for name in benchmarks} == piped | {"pipeline", "tiled_product"}
    for name, variants in benchmarks.items():
        assert name.startswith("tiled_product/") or variants == WAYS


def test_the_pytorch_script_adds_two_variants_and_lists_them_without_pytorch():
    assert set(listing("--suite", "pytorch")["nms/25200/fp32"]) == {*WAYS, "eager", "compiled"}


def test_without_a_gpu_nothing_is_measured():
    done = bench()
    validate(done.record)
    assert set(done.statuses.values()) == {"skip"}
    assert (done.exit_code, done.record["results"]) == (3, [])


@pytest.mark.parametrize(("kind", "suite"), [("bench", "pytorch"), ("platform", "platform")])
def test_every_variant_of_todays_benchmarks_is_in_each_baseline(kind, suite):
    listed = listing("--suite", suite)
    records = [json.loads(path.read_text()) for path in BASELINES.glob(f"{kind}-*.json")]
    assert listed
    assert records
    for record in records:
        validate(record)
        assert record["complete"]
        statuses = {each["benchmark"]: each["status"] for each in record["benchmarks"]}
        assert statuses == dict.fromkeys(listed, "measured")
        timed = {(each["benchmark"], each["variant"]) for each in record["results"]}
        assert {(name, variant) for name in listed for variant in listed[name]} - timed == set()


def test_the_tables_in_the_docs_are_those_of_the_record():
    (record,) = RECORDS
    tables = execute(sys.executable, SOURCE / "bench/tables.py", record).stdout.split("\n\n")
    page = (SOURCE / "docs/reference/performance.md").read_text()
    assert len(tables) > 3
    assert [table for table in tables if table not in page] == []
