"""The sections of `trace` and `shake`, and of a diff and a fleet of traces."""

import json
import os
import tracemalloc
from pathlib import Path

import pytest
import report_samples as samples
import schemas
import trace_samples
from driver_programs import HOSTILE, cufault
from report_page import parse, texts
from traces import CHAIN, diff, shake, trace

from cufault_report.errors import CommandError
from cufault_report.page import Section, render_page
from cufault_report.reading import read_document

LOOP = "alloc=64 set=1 times=300 divide=1.001 get"
FLIP = "--inject=launch:kernel=divide,nth=130,flip,at=22"
RACE = "on=a alloc=64 keep=a set=1 on=b alloc=64 assign=a get"


def verdict(page):
    return tuple(texts(page, ".verdict .badge, .verdict strong"))


def facts(page, selector):
    terms, values = (texts(page, f"{selector} > {tag}") for tag in ("dt", "dd"))
    return dict(zip(terms, values, strict=True))


def bars(page, colour):
    return page.select(f"svg path[clip-path][style*='fill: var(--{colour})']")


@pytest.mark.parametrize(
    ("steps", "flags", "badge", "headline"),
    [
        (CHAIN, "", "✓ Passed", "4 operations traced; the results were the same in 2 runs"),
        (CHAIN, "--runs=1", "✓ Passed", "one run cannot show whether the results repeat"),
        ("alloc=64 set=1 jitter=3 get", "", "! Not repeatable", "vary from operation 2 on"),
        ("alloc=64 set=1 divide=0 get", "--nan=auto", "✕ Failed", "1 error"),
        ("sync", "", "! Not tested", "0 operations traced"),
    ],
)
def test_a_trace_says_whether_its_results_repeat(render, steps, flags, badge, headline):
    record = trace("a", steps, flags).record
    schemas.validate(record)
    page = parse(render(record))
    assert verdict(page)[0] == badge
    assert headline in verdict(page)[1]
    assert steps in facts(page, ".run")["Command"]
    assert "A complete run" not in page.get_text()


@pytest.mark.parametrize(
    ("exit_code", "badge"), [(0, "✕ Incomplete"), (1, "✕ Failed"), (3, "✕ Incomplete")]
)
def test_a_trace_that_was_cut_short_is_no_pass(render, exit_code, badge):
    record = trace_samples.trace() | {"complete": False}
    record["summary"]["exit_code"] = exit_code
    assert verdict(parse(render(record)))[0] == badge


def test_a_trace_shows_its_counts_and_names_its_noise(render):
    record = trace_samples.trace()
    record["noise"]["varying"].append({"site": "f" * 16, "allocation": "0" * 16})
    page = parse(render(record))
    assert facts(page, ".coverage")["Traced"] == "2 operations, with 2 checksums"
    assert [texts(row, "th, td") for row in page.select(".noise tbody tr")] == [
        ["varies between runs", "scale at src/prog.cu:2", "src/prog.cu:1"],
        ["varies between runs", f"site {'f' * 16}", ""],
        ["shared by streams in no order", "scale at src/prog.cu:2", "src/prog.cu:1"],
        ["comes in another order", "scale at src/prog.cu:2", ""],
        ["a library's workspace", "", "src/prog.cu:1"],
    ]


def test_a_million_operations_are_neither_kept_nor_shown(render, monkeypatch):
    # The reader sets aside its whole limit at first, which would hide any smaller peak.
    monkeypatch.setattr("cufault_report.reading._MAX_MEBIBYTES", 64)
    path = samples.save(trace_samples.trace(1_000_000))
    tracemalloc.start()
    try:
        read_document(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2 * path.stat().st_size
    report = render(path)
    assert report.stat().st_size < 50_000
    assert verdict(parse(report))[1].startswith("1,000,000 operations traced")


def test_a_trace_that_was_saved_again_reads_the_same(render):
    original = render(samples.save(trace_samples.trace())).read_bytes()
    Path("record.json").write_text(
        json.dumps(trace_samples.trace(), sort_keys=True), encoding="utf-16"
    )
    assert render(Path("record.json")).read_bytes() == original


def test_a_trace_that_ends_among_its_operations_is_rejected(error_message):
    path = samples.save(trace_samples.trace(100))
    os.truncate(path, path.stat().st_size - 500)
    assert "is truncated, or is not JSON" in error_message(path)


def test_an_oversized_trace_is_rejected_with_advice(error_message):
    trace("a", CHAIN)
    os.truncate("a.json", (256 << 20) + 1)
    assert "a.json: is larger than 256 MiB: trace a shorter job, or" in error_message("a.json")


def test_a_shake_shows_its_finding_its_runs_and_its_coverage(render):
    record = shake(RACE).record
    page = parse(render(record))
    runs = len(record["runs"])
    headline = f"1 error; {runs} runs, with 1 result compared"
    assert verdict(page) == ("✕ Failed", headline)
    shown = facts(page, ".finding[open] > dl")
    assert list(shown)[-6:] == ["Later", "Earlier", "Allocated", "Fix", "Replay", "Site"]
    assert shown["Proof"].startswith("with unordered work delayed, a result changed")
    assert f"shake --seed {record['runs'][-1]['seed']} -- " in shown["Replay"]
    outcomes = texts(page, ".shaken .badge")
    assert len(outcomes) == runs
    assert outcomes[:2] == ["○ 3 operations, 1 result", "✓ same"]
    assert outcomes[-1] == "! a result changed"
    assert facts(page, ".coverage")["Reversed"].startswith("1 of 1 pair of operations")


@pytest.mark.parametrize(
    ("steps", "badge", "findings"),
    [
        (CHAIN, "✓ Passed", []),
        ("alloc=64 set=1 jitter=0.000001 get", "✓ Passed", ["! noise"]),
        ("sync", "! Not tested", []),
    ],
)
def test_a_shake_passes_only_if_it_compared_something(render, steps, badge, findings):
    record = shake(steps).record
    record["summary"]["exit_code"] = 0
    page = parse(render(record))
    assert (verdict(page)[0], texts(page, ".finding .badge")) == (badge, findings)


def test_a_diff_draws_where_the_results_part(render):
    trace("a", LOOP)
    trace("b", LOOP, FLIP)
    record = diff("a", "b").record
    schemas.validate(record)
    page = parse(render(record))
    assert page.svg["aria-label"] == (
        "The results part at operation 131. "
        "Checksums differ in 172 of the new trace's 302 operations."
    )
    assert "the results part at operation 131" in texts(page.svg, "text")
    assert facts(page, ".finding[open] > dl")["Operation"] == "131 of 302"
    rows = [texts(row, "th, td") for row in page.select(".timeline tbody tr")]
    assert (rows[0], rows[-1]) == (["129", "133", "3 of 5"], ["299", "302", "4 of 4"])
    assert (len(bars(page, "rule")), len(bars(page, "bad"))) == (64, len(rows))


def test_a_diff_of_short_and_equal_traces_has_a_bar_for_each_operation(render):
    trace("a", CHAIN)
    page = parse(render(diff("a", "a").record))
    assert page.svg["aria-label"] == "Checksums differ in none of the new trace's 4 operations."
    assert (len(bars(page, "rule")), bars(page, "bad"), page.select(".finding")) == (4, [], [])


def test_one_operation_in_millions_can_be_seen(render):
    page = parse(render(trace_samples.trace_diff(64_000_000, 5, [1] + [0] * 63)))
    (bar,) = bars(page, "bad")
    heights = [float(word) for word in bar["d"].split()[2::3]]
    assert max(heights) - min(heights) > 3


def test_the_results_may_part_after_the_new_trace_has_ended(render):
    page = parse(render(trace_samples.trace_diff(100, 499, [0] * 64)))
    assert page.svg["aria-label"].startswith("The results part at operation 500 of the old trace.")
    assert "500" in texts(page.svg, "text")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [None, -1, 0, 10**400, []], ids=lambda each: str(each)[:4])
@pytest.mark.parametrize(
    "place", [("operations",), ("timeline",), ("timeline", 0), ("difference", "operation")]
)
def test_any_timeline_is_rejected_or_shown(place, value):
    document = samples.with_member(trace_samples.trace_diff(), ("trace", *place), value)
    try:
        accepted = read_document(samples.save(document))
    except CommandError:
        return
    assert "the message of difference" in render_page("title", [Section("name", accepted)], [])


def test_the_odd_gpu_of_a_fleet_comes_first_and_is_marked(render):
    right, wrong = trace("a", LOOP).record, trace("b", LOOP, FLIP).record
    Path("fleet").mkdir()
    for number, record in enumerate([right, right, right, wrong]):
        names = {"host": f"node{number // 2}", "uuid": f"GPU-{number}"}
        environment = record["environment"] | names
        samples.save(record | {"environment": environment}, f"fleet/{number}.json")
    fleet = json.loads(cufault("fleet", "fleet", "--json=-").stdout)
    schemas.validate(fleet)
    page = parse(render(fleet))
    assert texts(page, ".node > summary") == ["✕ node1 ·✕ odd", "✓ node0 ··"]
    (problem,) = texts(page, ".node li p")
    assert "part from those of 3 other GPUs at launch 130 of divide" in problem


def test_markup_in_a_real_command_stays_text(render):
    page = parse(render(trace("a", f"{CHAIN} launch={HOSTILE}").record))
    assert "</failure><b>" in facts(page, ".run")["Command"]
    assert not page.select("b")
