"""Which call sites a sweep finds, and what it injects there."""

import sys

import pytest
from driver_programs import (
    PYTHON_USER,
    USER,
    needs_plain_shim,
    recorded,
    source_of,
)
from sweeps import ALLOCS, classes, replay, sweep


def test_by_default_only_allocations_are_refused_and_the_rest_is_sticky():
    done = sweep("pipeline")
    steps = [f"pipeline-{step}" for step in ("alloc", "upload", "launch", "sync", "download")]
    sites = done.record["sites"]
    assert [site["source"] for site in sites] == [
        source_of(USER, mark) for mark in ["init", "retain", "module", *steps]
    ]
    assert [site["call"] for site in sites if not site["sticky"]] == ["alloc"]
    assert (done.exit_code, set(classes(done))) == (0, {"reported"})
    assert done.record["clean"]["output"] == "sum 2000\n"


def test_a_refused_launch_shows_the_check_that_is_missing():
    done = sweep("pipeline", "--calls", "launch,copy", "--refuse", "launch")
    upload, launch, _ = done.record["sites"]
    assert (done.exit_code, classes(done)) == (1, ["reported", "ignored", "reported"])
    assert (launch["code"], launch["sticky"], upload["sticky"]) == (701, False, True)
    assert launch["kernel"] == "scale(float*, unsigned int)"
    assert launch["program"]["output"] == "sum 1000\n"


@pytest.mark.parametrize(
    ("part", "call", "count"),
    [
        ("loop", "launch", 1),
        ("threads", "alloc", 1),
        ("recursion", "alloc", 2),  # The outermost call, and all the others.
        ("two_callers", "alloc", 2),
    ],
)
def test_a_site_is_a_stack_however_often_it_is_reached(part, call, count):
    done = sweep(f"{part} noisy", "--calls", call, "--check", "true", "-j2")
    assert classes(done) == ["reported"] * count


def test_a_child_process_is_swept_too():
    (site,) = sweep("child", *ALLOCS).record["sites"]
    assert (site["class"], site["source"]) == ("ignored", source_of(USER, "ignored"))


@needs_plain_shim
def test_python_lines_distinguish_sites():
    sites = recorded("sweep", ALLOCS, [sys.executable, PYTHON_USER]).record["sites"]
    assert [(site["class"], site["stack"][1]["line"]) for site in sites] == [
        ("reported", source_of(PYTHON_USER, "checked")["line"]),
        ("ignored", source_of(PYTHON_USER, "unchecked")["line"]),
    ]
    assert replay(sites[1]).stdout == "code 2\n"
