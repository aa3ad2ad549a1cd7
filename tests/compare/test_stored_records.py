"""Records as they come back from disks, editors and other releases."""

import json
import random
from pathlib import Path

import pytest
from programs import CUFAULT, execute
from records import LAUNCH, ask, result, run_record, save, with_observed


def text(**members):
    return json.dumps(run_record() | members, indent=1)


def with_result(**members):
    record = run_record()
    result(record, LAUNCH).update(members)
    return json.dumps(record)


BAD = {
    "empty": (lambda: "", "it is empty"),
    "truncated": (lambda: text()[:2000], "it is truncated"),
    "padded": (lambda: text() + "\0\0", "is zero"),
    "twice": (lambda: text() + text(), "it is not JSON: see line"),
    "xml": (lambda: "<testsuites/>", "it is not JSON: see line 1, column 1"),
    "foreign": (lambda: '{"benchmarks": []}', "it has no format"),
    "list": (lambda: "[1]", "it has no format"),
    "other": (lambda: text(format="cufault-list"), "its format is 'cufault-list'"),
    "newer": (lambda: text(version=2, results=7), "it is version 2 of cufault-run"),
    "deep": (lambda: "[" * 100_000, "nested deeper than the limit of 64"),
    "deep_where_unread": (lambda: '{"attempts": ' + "[" * 65, "nested deeper"),
    "no_results": (lambda: text(results=None), "results is missing"),
    "wrong_type": (lambda: with_result(verdict=1), "results[2].verdict is not text"),
    "member_twice": (lambda: '{"complete": false, ' + text()[1:], "'complete' twice"),
    "result_twice": (lambda: text(results=run_record()["results"] * 2), "a second result of"),
    "bad_time": (lambda: text(started="yesterday"), "started is not a time"),
    "no_such_day": (lambda: text(started="2026-02-31T00:00:00Z"), "started is not a time"),
    "more_than_a_time": (lambda: text(started="2026-01-31T23:59:59Z\0x"), "started is not a time"),
}


def rejection(path):
    done = execute(CUFAULT, "diff", save("good.json", run_record()), path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"cufault: cannot use '{path}': ")
    return done.stderr


@pytest.mark.parametrize("name", BAD)
def test_a_bad_record_is_named_with_the_cause_and_in_a_fleet_is_one_bad_node(name):
    make, cause = BAD[name]
    Path("run-n2-gpu0.json").write_text(make())
    assert cause in rejection("run-n2-gpu0.json")
    fleet = ask("fleet", ".")
    assert (fleet.exit_code, fleet["summary"]["nodes"]) == (1, 2)
    (bad,) = [node for node in fleet["nodes"] if not node["ok"]]
    assert bad["name"] == "n2"
    assert cause in bad["problems"][0]["text"]


def test_what_is_too_large_or_no_file_is_rejected():
    Path("huge.json").write_bytes(b" " * (257 << 20))
    assert "larger than the limit of 256 MiB" in rejection("huge.json")
    assert "byte 1 is zero" in rejection("/dev/zero")
    assert "No such file" in rejection("absent.json")
    assert "Is a directory" in rejection(".")
    Path("half.json").write_bytes(text().encode("utf-16")[:-1])
    assert "cut short" in rejection("half.json")


def named():
    return with_observed(run_record(host="nœud-\U0001f600"), step="é")


@pytest.mark.parametrize(
    "resave",
    [
        lambda plain: plain.encode("utf-8-sig"),
        lambda plain: plain.replace("\n", "\r\n").encode(),
        lambda plain: ("\ufeff" + plain).encode("utf-16-le"),
        lambda plain: ("\ufeff" + plain.replace("\n", "\r\n")).encode("utf-16-be"),
        lambda plain: json.dumps(
            json.loads(plain) | {"started": "2026-01-31 23:59:59+01:00"}
        ).encode(),
        lambda plain: json.dumps(json.loads(plain), sort_keys=True).encode(),
        lambda plain: json.dumps(json.loads(plain) | {"version": 1.0, "later": [{}]}).encode(),
    ],
)
def test_a_record_that_was_saved_again_reads_the_same(resave):
    Path("again.json").write_bytes(resave(json.dumps(named(), indent=1, ensure_ascii=False)))
    answer = ask("diff", save("first.json", named()), "again.json")
    assert (answer["verdict"], answer["compared"], answer["environment"]) == ("same", 3, [])


def test_a_record_may_come_through_a_pipe():
    done = execute(CUFAULT, "diff", save("a.json", run_record()), "/dev/stdin", input=text())
    assert done.stdout.startswith("same: no change (3 cases compared)")


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            if key != "attempts":
                yield value, key
                yield from places(value[key])


def test_no_value_in_the_wrong_place_fails_a_fleet():
    chance = random.Random(5)
    for number in range(300):
        record = run_record(host=f"n{number}")
        parent, key = chance.choice(list(places(record)))
        parent[key] = chance.choice([None, -1, 1e300, "", "x", True, [], [[]], {}, {"a": 1}])
        save(f"fleet/{number}.json", record)
    answer = ask("fleet", "fleet", "--baseline", "fleet", "--expect-driver", "580")
    assert answer.exit_code == 1
    assert 150 < answer["summary"]["gpus"] < 300
