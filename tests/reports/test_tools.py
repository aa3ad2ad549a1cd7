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
        ("fence", "✕ Failed", "2 of 3 findings failed; 4 allocations fenced"),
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
    record = recorded("fence", ["--inject", "alloc:nth=1"], [STEPS, *steps]).record
    page = parse(render(record))
    assert texts(page, ".finding .name") == [place_of(STEPS, "sync")]
    assert "</failure><b>" in texts(page, ".finding .gist")[0]
    assert "'alloc:nth=1' fired on 1 of 2" in texts(page, ".run pre")[0]
    assert not page.select("b")


@pytest.mark.parametrize(
    ("step", "badge"), [("alloc=8", "✓ Passed"), ("managed=8", "! Not tested")]
)
def test_a_pass_needs_something_tested_whatever_the_exit_code(render, step, badge):
    record = recorded("fence", [], [STEPS, step]).record
    record["summary"]["exit_code"] = 0
    assert texts(parse(render(record)), ".verdict .badge") == [badge]
