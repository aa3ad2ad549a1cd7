"""Findings in each output, tools in one run, and where a hung program was."""

import sys
from xml.etree import ElementTree

import pytest
from driver_programs import (
    HOSTILE,
    STEPS,
    USER,
    cufault,
    needs_plain_shim,
    place_of,
    recorded,
    source_of,
)


def under(words, steps, **variables):
    command, *flags = words.split()
    return recorded(command, flags, [STEPS, *steps.split()], **variables)


def kinds(done):
    return [(each["tool"], each["kind"], each["failed"]) for each in done.record["findings"]]


def junit_problems():
    cases = ElementTree.parse("junit.xml").iter("testcase")
    return [(problem.tag, problem.get("type")) for case in cases for problem in case]


def test_text_json_and_junit_have_the_same_findings():
    done = under("fence --blocking --junit junit.xml", "alloc=8 alloc=4004 poke=4004 free")
    assert kinds(done) == [("fence", "redzone_write", True), ("fence", "leak", False)]
    assert junit_problems() == [
        ("failure", "exit 1"),
        ("failure", "redzone_write"),
        ("skipped", "leak"),
    ]
    write = done.record["findings"][0]
    assert (write["kernel"], write["source"]) == ("poke(unsigned char*)", source_of(STEPS, "alloc"))
    assert all(each["message"] in done.errors for each in done.record["findings"])


@pytest.mark.parametrize(
    ("words", "steps", "problems"),
    [
        ("inject alloc", "alloc=8 exit=1", []),
        ("inject alloc", "sync", [("error", "exit 3")] * 2),
        ("inject alloc", "alloc=8 abort", [("failure", "exit 1")]),
        ("fence", "alloc=8 free", []),
        (
            "fence",
            f"alloc=512 launch={HOSTILE} poke=512 sync",
            [("failure", "exit 1"), ("failure", "fault")],
        ),
    ],
)
def test_junit_is_green_only_with_exit_0(words, steps, problems):
    done = under(f"{words} --junit junit.xml", steps)
    assert (junit_problems(), done.exit_code == 0) == (problems, not problems)


@pytest.mark.parametrize("words", ["fence --inject alloc:nth=2", "inject alloc:nth=2 --fence"])
def test_the_fence_sees_the_overrun_that_an_injected_failure_leads_to(words):
    done = under(words, "alloc=4004 alloc=8000 poke=4004 free")
    assert (done.exit_code, done.lines[:2]) == (1, ["alloc 0", "alloc 2"])
    assert kinds(done) == [("fence", "redzone_write", True)]
    (other,) = done.record["other_tools"]
    members = done.record | other["record"]
    assert (members["fenced"], members["rules"][0]["fired"]) == (1, 1)
    assert other["text"] in done.errors


@pytest.mark.parametrize("rule", ["sync", "sync:illegal-address", "launch:assert"])
def test_the_fence_does_not_blame_the_program_for_an_injected_fault(rule):
    done = under(f"fence --fail-on-leaks --inject {rule}", "alloc=8 poke=0 sync free exit=1")
    assert (done.exit_code, kinds(done)) == (0, [])


def test_each_of_the_tools_must_have_tested_something():
    done = under("fence --inject copy --inject alloc:nth=2", "alloc=8 alloc=8 free")
    assert (done.exit_code, done.reason) == (3, "Not tested: 'copy' never fired.")
    assert cufault("fence", "--inject", "malloc", "--", STEPS).returncode == 2


@pytest.mark.parametrize(
    ("words", "steps", "mark", "last_call"),
    [
        ("inject alloc", "alloc=8 hang", "hang", "cuMemAlloc_v2"),
        ("fence", "alloc=8 launch=spin sync", "sync", "cuCtxSynchronize"),
    ],
)
def test_a_hung_program_is_placed(words, steps, mark, last_call):
    done = under(f"{words} --timeout 1", steps, FAKE_ENDLESS_KERNEL="spin")
    (thread,) = done.record["program"]["hung_threads"]
    assert (thread["source"], thread["last_call"]) == (source_of(STEPS, mark), last_call)
    assert kinds(done) == [("timeout", "hang", True)]
    assert f"a thread was at {place_of(STEPS, mark)}" in done.errors


@needs_plain_shim
def test_a_hung_script_is_placed_and_does_not_run_on():
    script = """import ctypes
ctypes.CDLL("libcuda.so.1").cuInit(0)
ctypes.CDLL(None).pause()
print("ran on", flush=True)"""
    done = recorded("inject", ["init", "--timeout", "2"], [sys.executable, "-c", script])
    assert done.record["findings"][0]["source"] == {"file": "<string>", "line": 3}
    assert (done.exit_code, done.output) == (1, "")


def test_a_sweep_places_a_hang():
    done = recorded("sweep", ["--calls=alloc", "--timeout=1"], [USER, "hung"])
    (site,) = done.record["sites"]
    (thread,) = site["program"]["hung_threads"]
    assert (site["class"], thread["stack"][0]["function"]) == (
        "hung",
        "(anonymous namespace)::hung()",
    )
    assert "hung at" in done.output


def test_a_sweep_does_not_report_a_hang_that_a_real_fault_would_not_cause():
    done = recorded("sweep", ["--calls=copy", "--timeout=1"], [USER, "private_wait"])
    (site,) = done.record["sites"]
    assert (done.exit_code, site["class"], site["code"]) == (0, "reported", 700)
    assert site["rule"].endswith(",illegal-address")
