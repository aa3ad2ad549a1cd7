"""The baselines show the drills passing, and a checked call in budget, on a real GPU."""

import json
import re
import sys

from pages import section
from programs import SOURCE, execute
from records import BASELINES


def baselines(kind):
    records = [json.loads(path.read_text()) for path in BASELINES.glob(f"{kind}-*.json")]
    assert records
    assert {(each["format"], each["version"]) for each in records} == {(f"cufault-{kind}", 1)}
    return records


def test_each_drill_is_documented_and_has_passed():
    usage = execute(sys.executable, SOURCE / "bench/drills/drill.py", "no_such_drill").stderr
    drills = usage.partition("the drills are ")[2].strip().split(", ")
    names = re.findall(r"(?m)^\| `(\w+)` \|", section("guides/services.md", "Drills"))
    assert sorted(names) == sorted(drills)
    for record in baselines("drills"):
        assert record["machine"]["gpus"]
        verdicts = {each["name"]: each["verdict"] for each in record["drills"]}
        assert verdicts == dict.fromkeys(names, "pass")


def test_the_default_level_was_within_its_budget():
    for record in baselines("checked-call"):
        costs = [each["more_nanoseconds"]["launch"]["high"] for each in record["results"]]
        assert max(costs) <= record["budget_nanoseconds"] == 100
