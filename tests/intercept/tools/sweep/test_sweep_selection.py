"""Listing a program's call sites, and sweeping some of them."""

import sys
from pathlib import Path

import pytest
from driver_programs import PYTHON_USER, USER, cufault, needs_plain_shim, place_of, source_of
from sweeps import ALLOCS, classes, junit, sweep

PARTS = "pipeline two_callers ignored"


def listed(parts, *flags, program=USER):
    done = cufault("sweep", "--list", *flags, "--", program, *parts.split())
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def line(mark):
    return f"driver_user.cpp:{source_of(USER, mark)['line']}"


def places(lines):
    return [each.split()[1] for each in lines]


def test_the_list_has_the_sites_that_a_sweep_tests():
    lines, done = listed(PARTS), sweep(PARTS)
    assert [each.split()[0] for each in lines] == [site["id"] for site in done.record["sites"]]
    assert f"  {place_of(USER, 'pipeline-launch')}  launch of scale  from " in lines[5]
    assert place_of(USER, "second-caller") in lines[9]
    assert not done.record["selection"]["partial"]
    assert "Partial" not in done.output


def test_listing_changes_no_file():
    assert places(listed("not_reached", *ALLOCS)) == [place_of(USER, "not_reached")]
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "marks"),
    [
        (["--site", line("ignored")], ["ignored"]),
        (["--site", f"suites/{line('ignored')}"], ["ignored"]),
        (["--site", place_of(USER, "ignored")], ["ignored"]),
        (["--site", line("helper")], ["helper", "helper"]),
        (["--site", line("first-caller")], ["helper"]),
        (["--site", "two_callers", "--site", "scale"], ["pipeline-launch", "helper", "helper"]),
        (["--site", "cuMemcpy*"], ["pipeline-upload", "pipeline-download"]),
        (["--site", "pipeline", *ALLOCS], ["pipeline-alloc"]),
        (["--site", "tests/*", *ALLOCS, "--except", "two_*"], ["pipeline-alloc", "ignored"]),
        (["--site", "driver_user", "--calls", "sync"], ["pipeline-sync"]),
    ],
)
def test_selectors(flags, marks):
    assert places(listed(PARTS, *flags)) == [place_of(USER, mark) for mark in marks]


def test_an_id_selects_its_site():
    wanted = listed(PARTS)[4]
    assert listed(PARTS, "--site", wanted.split()[0]) == [wanted]


@needs_plain_shim
def test_a_python_line_selects_its_site():
    selector = f"driver_user.py:{source_of(PYTHON_USER, 'unchecked')['line']}"
    (only,) = listed(str(PYTHON_USER), "--site", selector, program=sys.executable)
    assert place_of(PYTHON_USER, "unchecked") in only


def test_a_partial_sweep_says_so_in_every_output():
    done = sweep(PARTS, *ALLOCS, "--except", "ignored", "--junit", "junit.xml")
    assert (done.exit_code, classes(done)) == (0, ["reported"] * 3)
    assert done.record["selection"] == {
        "partial": True,
        "found": 11,
        "sites": [],
        "except": ["ignored"],
        "shard": None,
    }
    text = "3 of 11 call sites, selected by --calls alloc --except ignored"
    assert f"Partial sweep: {text}" in done.lines
    assert junit().find(".//property[@name='partial']").get("value") == text


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (["--site", "ignored", "--site", "ignore"], "--site 'ignore' matches none of 11 call"),
        (["--site", line("ignored")[:-1]], "matches none"),
        (["--site", line("ignored")[1:]], "matches none"),
        (["--site", "scale", *ALLOCS], "matches none of 4 call sites"),
        (["--except", "0123456789abcdef"], "--except '0123456789abcdef' matches none"),
        (["--site", "ignored", "--except", "cuMemAlloc*"], "leaves no site"),
        (["--calls", "peer"], "no call of the chosen kinds"),
    ],
)
def test_a_selection_of_nothing_is_an_error(flags, why):
    done = sweep(PARTS, *flags)
    assert (done.exit_code, done.record["sites"]) == (3, [])
    assert why in done.reason
    listing = cufault("sweep", "--list", *flags, "--", USER, *PARTS.split())
    assert (listing.returncode, listing.stdout) == (3, "")
    assert why in listing.stderr


@pytest.mark.parametrize("count", [2, 5])
def test_the_shards_cover_every_site_and_none_is_empty(count):
    shards = [listed(PARTS, "--shard", f"{k}/{count}") for k in range(1, count + 1)]
    assert set().union(*shards) == set(listed(PARTS))
    assert all(shards)
    larger = [each for shard in shards if len(shard) > 1 for each in shard]
    assert len(larger) == len(set(larger))


def test_a_sites_shard_does_not_depend_on_the_other_sites():
    def second_shard(parts):
        return set(listed(parts, "--shard", "2/2"))

    everything, fewer = second_shard(PARTS), second_shard("ignored pipeline")
    assert fewer == {each for each in everything if "two_callers" not in each}
    assert len(fewer) > 1


def test_more_shards_than_sites_still_test_something():
    for shard in ("1/2", "2/2"):
        done = sweep("ignored", *ALLOCS, "--shard", shard)
        assert (classes(done), done.record["selection"]["shard"]) == (["ignored"], shard)


@pytest.mark.parametrize(
    "flags", [["--site", ""], ["--shard", "3/2"], ["--list", "--json", "a"], ["--resume"]]
)
def test_bad_flags_are_refused_before_the_program_runs(flags):
    done = cufault("sweep", *flags, "--", USER, "not_reached")
    assert (done.returncode, list(Path().iterdir())) == (2, [])
    assert flags[0] in done.stderr
