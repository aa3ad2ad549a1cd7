import json
from collections import Counter

import pytest
import report_samples as samples
from all_samples import one_of_each
from report_page import parse, texts
from report_samples import bench, result, run, step
from schemas import validate

from cufault_report.documents.run import Run
from cufault_report.reading import read_document
from cufault_report.views.steps import mark_steps

ERROR = "cudaErrorIllegalAddress"
FAILED_HERE = f"● failed here: {ERROR}"


@pytest.mark.parametrize("document", one_of_each(), ids=lambda each: each["format"])
def test_the_made_up_documents_fit_their_schemas(document):
    validate(document)


@pytest.mark.parametrize("path", samples.SHIPPED, ids=lambda path: path.name)
def test_a_shipped_record_shows_each_of_its_cases_or_benchmarks(render, path):
    page = render(path).read_text(encoding="utf-8")
    results = json.loads(path.read_bytes())["results"]
    names = {each.get("case") or each["benchmark"] for each in results}
    assert [name for name in names if name not in page] == []
    assert page.count('<details class="case"') == sum("case" in each for each in results)


@pytest.mark.parametrize("path", samples.SHIPPED, ids=lambda path: path.name)
def test_the_marks_agree_with_cufault_on_every_real_pass(path):
    document = read_document(path)
    for each in document.results if isinstance(document, Run) else ():
        if each.verdict == "pass" and not each.claim and not each.expected.masked:
            marks = mark_steps(each.attempts[0].fault.steps, each.expected)
            if each.expected.finding and each.expected.point == "none":
                assert "not reached" not in [marked.step.state for marked in marks], each.case
                continue
            failed = next(marked for marked in marks if marked.step.state == "failed")
            assert failed.expected_here or failed.in_window, each.case


def test_a_value_case_has_no_step_that_is_expected_to_fail(render):
    (path,) = (each for each in samples.SHIPPED if each.name.startswith("values-"))
    page = render(path).read_text(encoding="utf-8")
    assert ("open cuSPARSE" in page, "expected here" in page) == (True, False)


@pytest.mark.parametrize(
    ("steps", "expected", "lines"),
    [
        pytest.param(
            [step("launch", "fill"), step("sync", "wait", ERROR)],
            {},
            ["launch fill ok", f"sync wait {FAILED_HERE} ◁ expected here"],
            id="as expected",
        ),
        pytest.param(
            [step("launch", "fill", ERROR)],
            {},
            [f"launch fill {FAILED_HERE}", "sync wait not reached ◁ expected here"],
            id="early",
        ),
        pytest.param(
            [step("sync", "first"), step("sync", "second", ERROR)],
            {"step": None},
            ["sync first ok ◁ expected here", f"sync second {FAILED_HERE}"],
            id="late",
        ),
        pytest.param(
            [step("call", "copy"), step("launch", "fill"), step("call", "free", ERROR)],
            {"earliest": "fill"},
            [
                "call copy ok",
                "launch fill ok ◁ may fail here",
                f"call free {FAILED_HERE} ◁ may fail here",
                "sync wait not reached ◁ expected here",
            ],
            id="in a window",
        ),
        pytest.param([step("sync", "wait")], {"masked": True}, ["sync wait ok"], id="masked"),
    ],
)
def test_steps_mark_where_the_error_was_expected_and_where_it_occurred(
    render, steps, expected, lines
):
    page = parse(render(run(result("a/b", steps=steps, **expected))))
    assert texts(page.select_one(".steps"), "li") == lines


def test_failures_come_first_with_their_remedy_and_output(render):
    page = parse(render(samples.mixed_run()))
    verdicts = ["✕ wrong_point", "! unconfirmed", "✓ pass", "✓ pass", "○ skip"]
    assert texts(page, ".case .badge") == verdicts
    details = texts(page.select_one(".case"), "dd")
    assert {"The remedy for memory/overrun.", "the output of memory/overrun"} <= set(details)


def test_a_flaky_case_shows_one_attempt_of_each_verdict(render):
    flaky = result("a/b", "flaky")
    flaky["attempts"] = result("a/b")["attempts"] * 9 + result("a/b", "missed")["attempts"]
    page = parse(render(run(flaky, exit_code=1)))
    assert texts(page, ".case > dl > dd > strong") == ["pass in 9 of 10.", "missed in 1 of 10."]


@pytest.mark.parametrize(
    ("detector", "finding", "tool", "label"),
    [
        ("fence", "slack_written", "fence", "Fence"),
        ("shake", "changed_result", "shake", "Shake"),
        ("shake", "non_finite", "shake", "Shake"),
        ("memcheck", "leak", "compute-sanitizer", "Sanitizer"),
    ],
)
def test_a_finding_is_attributed_to_the_detectors_tool(render, detector, finding, tool, label):
    found = result("a/b", detector=detector, finding=finding)
    found["observed"]["finding"] = finding
    found["attempts"][0]["fault"]["report"] = {"text": "the tool's report"}
    case = parse(render(run(found))).select_one(".case")
    facts = dict(zip(texts(case, "dt"), texts(case, "dd"), strict=True))
    for text in (*texts(case, ".brief"), facts["Expected"], facts["Observed"]):
        assert f"; {tool}: {finding}" in text
    assert facts[label] == "the tool's report"


def test_the_matrix_has_the_records_numbers(render):
    cell = "3 of 4 1 launch, 2 sync; 1 skipped"
    page = parse(render(samples.passing_run()))
    assert texts(page, ".matrix tbody tr") == [f"memory {cell}", f"All {cell}"]


def test_the_gated_variant_is_plotted_first_with_its_budget(render):
    page = parse(render(bench(variants=("hard", "soft"), gate="within")))
    assert texts(page, ".fold:has(svg) summary") == [
        "soft over off: +1.2%",
        "hard over off: +1.2%",
        "control over off: +0.1%",
    ]
    assert {"gather/small", "cold", "budget, 2%"} <= set(texts(page.svg, "text"))
    assert "+1.25 [+0.75, +1.75]" in texts(page, ".compared td")


def test_a_benchmark_with_nothing_to_compare_has_its_time_and_no_plot(render):
    page = parse(render(bench(names=["copy/to_host"], variants=())))
    assert page.svg is None
    assert texts(page, ".numbers td") == ["cold", "100.00 [99.00, 101.00]", "1,234.5", "50%"]


def test_a_plot_of_too_many_benchmarks_keeps_the_largest_and_says_so(render):
    document = bench(names=[f"op/{number}" for number in range(70)])
    document["results"][-1]["overhead_percent"] = samples.interval(900, 5)
    page = parse(render(document))
    assert next(text for text in texts(page.svg, "text") if "op/" in text) == "op/69"
    assert "the 60 benchmarks with the largest overhead" in page.get_text()


def test_a_benchmark_that_failed_is_listed_with_its_reason(render):
    document = bench(variants=())
    document["benchmarks"][0] |= {"status": "wrong_result", "reason": "soft differs"}
    page = parse(render(document))
    assert texts(page, "h1 .badge") == ["✕ Failed"]
    assert texts(page.table, "td") == ["✕ wrong_result", "gather/small", "soft differs"]


def test_teraflops_have_a_column_only_if_a_benchmark_has_them(render):
    document = bench()
    assert "TFLOP/s" not in texts(parse(render(document)), "th")
    document["results"][0]["teraflops"] = 612.34
    table = parse(render(document)).select_one("table.compared")
    cells = dict(zip(texts(table, "thead th"), texts(table, "tbody tr > *"), strict=False))
    assert cells["TFLOP/s"] == "612.3"


def test_a_bench_record_needs_few_members(render):
    kept = ("benchmark", "variant", "microseconds", "share_of_copy_rate", "overhead_percent")
    results = [{name: each[name] for name in kept} for each in bench()["results"]]
    page = parse(render(samples.minimal_run() | {"format": "cufault-bench", "results": results}))
    assert texts(page, ".fold:has(svg) summary")[0] == "soft over the baseline: +1.2%"


def test_a_diff_tells_regressions_from_changes_and_from_what_was_accepted(render):
    page = parse(render(samples.diff()))
    assert texts(page, "td .badge") == ["✕ Now fails", "! Another error", "○ Now fails"]
    assert {"580.1", "595.2"} <= set(texts(page, "td"))
    assert "Accepted: known since 595" in texts(page, "td p")


def test_bad_nodes_lead_the_grid(render):
    page = parse(render(samples.fleet(nodes=3, gpus=3, bad=(2,))))
    assert texts(page, ".node > summary") == [
        "✕ node00002 ✕AA odd",
        "✓ node00000 AAA",
        "✓ node00001 AAA",
    ]


def test_ids_are_unique_and_every_reference_stays_in_the_page(render):
    page = parse(render(*one_of_each(), elsewhere=[bench(gate="within")]))
    ids = Counter(element["id"] for element in page.select("[id]"))
    assert set(ids.values()) == {1}
    references = {element["href"] for element in page.select("[href]")} - {"data:,"}
    assert references <= {f"#{name}" for name in ids}
    assert page.select("[src]") == []
