"""The sections of `inject` and `fence`. The records in tests/stored/ are cufault 0.1.0's."""

import json

import pytest
import schemas
from driver_programs import HOSTILE, STEPS, place_of, recorded
from programs import SOURCE
from report_page import parse, texts

STORED = SOURCE / "tests/stored"


@pytest.mark.parametrize(
    ("name", "badge", "headline"),
    [
        ("inject", "! Not tested", "2 of 3 rules fired"),
        ("fence", "✕ Failed", "2 errors, 1 warning; 4 allocations fenced"),
        ("sweep", "✕ Failed", "1 of 2 sites failed; 1 ignored, 1 reported"),
    ],
)
def test_a_record_of_the_first_release_is_valid_and_opens(render, name, badge, headline):
    path = STORED / f"{name}.json"
    schemas.validate(json.loads(path.read_text()))
    page = parse(render(path))
    assert texts(page, ".verdict .badge, .verdict strong") == [badge, headline]


def test_an_old_record_shows_its_findings_and_firings(render):
    page = parse(render(STORED / "fence.json", STORED / "inject.json"))
    assert texts(page, ".finding .badge") == ["✕ fault", "✕ redzone_write", "! leak"]
    assert "poke(unsigned char*)" in texts(page, ".finding dd")
    assert "1 allocation: managed" in texts(page, ".coverage dd")
    assert texts(page, ".rule .gist")[0] == "on 1 of 2 matching calls"
    assert "corrupted at byte 0" in texts(page, ".rule dd")[1]


def test_a_new_record_shows_each_finding_once_and_the_other_tool(render):
    steps = ["alloc=8", "alloc=512", f"launch={HOSTILE}", "poke=512", "sync"]
    record = recorded("fence", ["--inject", "alloc:nth=1"], [STEPS, *steps], FAKE_NO_JIT="1").record
    page = parse(render(record))
    assert texts(page, ".finding .name") == [place_of(STEPS, "sync")]
    assert "</failure><b>" in texts(page, ".finding .gist")[0]
    assert "'alloc:nth=1' fired on 1 of 2" in texts(page, ".run pre")[0]
    assert not page.select("b")


@pytest.mark.parametrize(
    ("step", "badge"),
    [("alloc=8", "✓ Passed"), ("managed=8", "✓ Passed"), ("sync", "! Not tested")],
)
def test_a_pass_needs_something_tested_whatever_the_exit_code(render, step, badge):
    record = recorded("fence", [], [STEPS, step]).record
    record["summary"]["exit_code"] = 0
    assert texts(parse(render(record)), ".verdict .badge") == [badge]


def place(file, line):
    frame = {"function": "step", "file": file, "line": line, "module": None, "offset": None}
    return {"source": {"file": file, "line": line}, "stack": [frame]}


def facts(page, selector):
    return list(zip(texts(page, f"{selector} dt"), texts(page, f"{selector} dd"), strict=True))


@pytest.fixture
def fenced():
    return json.loads((STORED / "fence.json").read_text())


def test_a_finding_shows_its_other_stacks_under_their_labels(render, fenced):
    finding = {"tool": "fence", "kind": "fault", "message": "m", "failed": True, "kernel": None}
    others = [
        {"label": "launched", **place("train.py", 7)},
        {"label": "<b>freed", **place("<b>.py", 9)},
        {"label": "seen at", "source": None, "stack": []},
    ]
    finding |= {"details": [], "stack_label": "device", "other_stacks": others}
    fenced["findings"] = [finding | place("ext.cu", 12)]
    schemas.validate(fenced)
    page = parse(render(fenced))
    assert texts(page, ".finding dt") == ["Finding", "Device", "Launched", "<b>freed"]
    assert texts(page, ".finding .here") == ["step ext.cu:12", "step train.py:7", "step <b>.py:9"]
    assert not page.select("b")


def test_coverage_shows_the_share_redzones_and_pools(render, fenced):
    fenced["unfenced"] = [
        {"reason": "managed", "count": 2, "bytes": 200, "redzones": True},
        {"reason": "mapped", "count": 1, "bytes": 300, "redzones": False},
    ]
    fenced["coverage"] = {"bytes": 900, "guard_page_bytes": 400, "redzone_bytes": 200}
    fenced["coverage"]["percent"] = 66
    fenced["pools"] = [
        {"framework": "<b>", "bytes": 400, **place("a.py", 3)},
        {"framework": None, "bytes": None, "source": None, "stack": []},
    ]
    schemas.validate(fenced)
    page = parse(render(fenced))
    parts = "400 bytes with guard pages, 200 bytes with only redzones"
    assert facts(page, ".coverage")[1:6] == [
        ("Only redzones", "2 allocations: managed"),
        ("Not fenced", "1 allocation: mapped"),
        ("Guarded", f"66% of 900 bytes of device memory: {parts}"),
        ("Pool", "<b>'s, 400 bytes from a.py:3; an overrun inside it is not seen"),
        ("Pool", "memory from an unknown place; an overrun inside it is not seen"),
    ]
    assert texts(page, ".verdict strong")[0].endswith("fenced, 2 with only redzones")
    assert not page.select("b")


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ([], []),
        (["--keep-pools"], [("Frameworks' pools", "kept")]),
        (["--no-reuse"], [("Freed memory", "not reused")]),
        (["--no-core-dump"], [("Core dump", "off")]),
        (["--min-coverage", "0"], [("Least coverage", "0%")]),
    ],
)
def test_an_option_is_shown_unless_it_is_the_default(render, flags, shown):
    page = parse(render(recorded("fence", flags, [STEPS, "alloc=8"]).record))
    assert facts(page, ".coverage")[2:] == shown
