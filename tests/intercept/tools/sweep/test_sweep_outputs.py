"""A sweep's console, JSON, JUnit, report and replay lines."""

import signal
from pathlib import Path
from xml.etree import ElementTree

from driver_programs import (
    HOSTILE,
    USER,
    cufault,
    is_inert,
    place_of,
    read_record,
    recorded,
    source_of,
)
from report_page import parse, texts
from sweeps import ALLOCS, SHARED, classes, junit, problems, replay, sweep

from cufault_report.cli import main as report


def test_each_class_is_found_at_its_line_and_reaches_every_output():
    names = ["recovered", "reported", "ignored", "crashed", "hung", "not_reached"]
    done = sweep(" ".join(names), *ALLOCS, SHARED, "-j2", "--timeout", "2", "--junit", "junit.xml")
    sites = done.record["sites"]
    assert (done.exit_code, done.record["complete"]) == (1, True)
    assert [(site["class"], site["source"]) for site in sites] == [
        (name, source_of(USER, name)) for name in names
    ]
    assert [site["failed"] for site in sites] == [False, False, True, True, True, False]
    assert [done.record["summary"][name] for name in ["planned", *names]] == [6, *[1] * 6]
    assert (sites[1]["program"]["status"], sites[1]["program"]["errors"]) == (7, "CUDA error 2\n")
    assert sites[3]["program"]["signal"] == signal.SIGSEGV
    assert "--timeout 2" in sites[4]["replay"]

    for site in sites:
        assert f"{site['class']:<11} {place_of(USER, site['class'])}" in done.output
        assert (site["replay"] in done.output) == site["failed"]

    root = junit()
    failures = [[("failure", name)] for name in names[2:5]]
    assert problems(root) == [[], [], *failures, [("skipped", "not_reached")]]
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["6", "3", "0"]
    assert [int(test.get("line")) for test in root.iter("testcase")] == [
        site["source"]["line"] for site in sites
    ]


def test_a_real_record_renders():
    cufault("sweep", *ALLOCS, "--json", "record.json", "--", USER, "reported", "ignored")
    assert report(["record.json", "-o", "report.html"]) == 0
    page = parse(Path("report.html"))
    assert texts(page, ".site .badge") == ["✕ ignored", "✓ reported"]
    assert read_record()["sites"][1]["replay"] in page.get_text()


def test_an_allowed_class_is_listed_and_fails_nothing():
    done = sweep("ignored crashed", *ALLOCS, "--allow", "ignored,crashed", "--junit", "junit.xml")
    assert (done.exit_code, classes(done)) == (0, ["ignored", "crashed"])
    assert problems(junit()) == [[("skipped", "ignored")], [("skipped", "crashed")]]
    assert sweep("ignored crashed", *ALLOCS, "--allow", "ignored").exit_code == 1


def test_a_replay_does_what_the_sweep_saw():
    words = [USER, "recovered", "ignored", "crashed", '#it\'s $HOME; `x` "*"\n']
    sites = recorded("sweep", ALLOCS, words).record["sites"]
    replays = [replay(site) for site in sites]
    assert [each.returncode for each in replays] == [0, 0, 1]
    assert [each.stdout for each in replays] == [site["program"]["output"] for site in sites]
    assert "wrong" in replays[1].stdout
    assert place_of(USER, "ignored") in replays[1].stderr


def test_hostile_text_stays_text():
    flags = ("--calls", "launch", "--check", "! grep -q failure", "--junit", "junit.xml")
    done = recorded("sweep", flags, [USER, "hostile", f"#{HOSTILE}"])
    shown = r']]></failure><b>&"\x1b[2J\x07\xff'
    assert classes(done) == ["ignored"]
    assert shown in done.output
    assert is_inert(done.output)
    (failure,) = junit().iter("failure")
    assert shown in failure.text
    assert list(junit().iter("b")) == []


def test_junit_on_standard_output_is_all_that_is_there():
    done = cufault("sweep", *ALLOCS, "--junit", "-", "--", USER, "ignored")
    assert problems(ElementTree.fromstring(done.stdout)) == [[("failure", "ignored")]]
    assert "1 ignored" in done.stderr
