import pytest
import report_samples as samples
from report_page import parse, texts
from report_samples import bench, diff, environment, fleet, passing_run, result, run, site, sweep

STRICT = {"strict": True}
NO_GPU = environment(gpu=None)


@pytest.mark.parametrize(
    ("document", "badge"),
    [
        (passing_run(), "✓ Passed"),
        (samples.minimal_run(), "✓ Passed"),
        (run(result("a/b", "unconfirmed"), result("a/c", "unconfirmed")), "! Nothing passed"),
        (run(result("a/b", "unconfirmed"), result("a/c", "skip"), exit_code=3), "! Nothing passed"),
        (run(result("a/b", "unconfirmed"), result("a/c")), "✓ Passed"),
        (run(result("a/b"), result("a/c"), results=[result("a/b")]), "✕ Incomplete"),
        (run(result("a/b", "unconfirmed"), options=STRICT, summary=None), "✕ Failed"),
        (run(result("a/b", "missed"), exit_code=1), "✕ Failed"),
        (run(result("a/b", "missed"), exit_code=1, environment=NO_GPU), "✕ Failed"),
        (run(result("a/b", "of_the_future"), summary=None), "✕ Failed"),
        (run(result("a/b", "skip"), exit_code=3), "! Not tested"),
        (run(summary=None), "! Not tested"),
        (passing_run(exit_code=1), "✕ Failed"),
        (passing_run(exit_code=4), "✕ Unhealthy"),
        (passing_run(exit_code=9), "✕ Failed"),
        (passing_run(exit_code=130, complete=False), "✕ Incomplete"),
        (passing_run(environment=NO_GPU), "! No GPU"),
        (bench(), "✓ Measured"),
        (bench(gate="within"), "✓ Within budget"),
        (bench(gate="within", exit_code=1), "✕ Failed"),
        (bench(gate="within") | {"gate": bench((), gate="within")["gate"]}, "! Not judged"),
        (bench(gate="over", exit_code=1), "✕ Over budget"),
        (bench(gate="too_noisy", exit_code=3), "! Too noisy"),
        (bench(gate="of_the_future"), "✕ Failed"),
        (sweep(site(1)), "✓ Passed"),
        (sweep(site(1, "ignored"), exit_code=1), "✕ Failed"),
        (sweep(site(1, "ignored", failed=False)), "! Nothing passed"),
        (sweep(site(1, "ignored", failed=False), site(2)), "✓ Passed"),
        (sweep(site(1, "reported", failed=True)), "✕ Failed"),
        (sweep(site(1, "of_the_future")), "✕ Failed"),
        (sweep(site(1, "not_reached"), exit_code=3), "! Not tested"),
        (sweep(site(1), environment=NO_GPU), "! No GPU"),
        (sweep(exit_code=3, complete=False, environment=NO_GPU), "! Not tested"),
        (sweep(site(1), exit_code=4), "✕ Unhealthy"),
        (sweep(exit_code=130, complete=False), "✕ Incomplete"),
        (diff("same"), "✓ Same"),
        (diff("same") | {"compared": 0}, "! Not compared"),
        (diff("changed"), "! Changed"),
        (diff("regressed"), "✕ Regressed"),
        (diff("of_the_future"), "✕ Failed"),
        (fleet(bad=()), "✓ OK"),
        (fleet(nodes=0, bad=()), "! Empty"),
        (fleet(), "✕ Not OK"),
        (fleet(bad=()) | {"verdict": "of_the_future"}, "✕ Failed"),
    ],
)
def test_the_verdict_is_a_symbol_and_a_word(render, document, badge):
    page = parse(render(document))
    assert texts(page, "h1 .badge, .verdict > .badge") == [badge, badge]
    assert page.title.string.startswith(badge)


def test_the_worst_document_is_first_and_heads_the_page(render):
    page = parse(render(passing_run(), diff("changed"), fleet()))
    assert texts(page, "h1 .badge") == ["✕ Not OK"]
    assert texts(page, ".verdict a") == texts(page, "h2") == ["Fleet", "Diff", "Cases"]


def test_what_was_recorded_elsewhere_is_labelled_and_does_not_affect_the_verdict(render):
    page = parse(render(passing_run(environment=NO_GPU), elsewhere=[samples.mixed_run(), diff()]))
    assert texts(page, "h1 .badge") == ["! No GPU"]
    assert texts(page, "h2") == ["Cases", "Cases Recorded elsewhere", "Diff Recorded elsewhere"]
    assert len(page.select(".verdicts.elsewhere .verdict")) == 2


def test_a_record_that_a_later_run_kept_does_not_pass_for_that_run(render):
    record = samples.save(passing_run(), "run.json")
    record.with_name("run.untested.json").touch()
    page = parse(render(record))
    assert texts(page, "h1 .badge") == ["! Out of date"]
    assert "run.untested.json" in texts(page, ".note")[0]


def test_counts_are_the_summarys(render):
    document = passing_run()
    document["summary"] |= {"passed": 1200, "skipped": 5}
    assert texts(parse(render(document)), ".verdict strong") == [
        "1,200 passed, 0 failed, 5 skipped"
    ]


def test_a_summary_cannot_hide_an_unknown_verdict(render):
    page = parse(render(passing_run(results=[result("a/b", "of_the_future")])))
    assert texts(page, "h1 .badge, .case .badge") == ["✕ Failed", "✕ of_the_future"]
    assert "leave out 1 more result" in texts(page, ".note")[0]


def test_a_candidate_driver_and_an_unexpected_xid_are_shown_beside_the_verdict(render):
    machine = environment(driver_dir="/opt/595", libcuda="595.2", kernel_module="580.1", ecc=True)
    seen = [{"xid": 31, "count": 12, "expected": True}, {"xid": 79, "count": 1, "expected": False}]
    page = parse(render(passing_run(environment=machine, xids={"source": "nvml", "seen": seen})))
    assert texts(page, ".verdict .note") == [
        "A candidate user-mode driver 595.2 was tried, from /opt/595. "
        "The kernel module 580.1 was not under test.",
        "Xid 79 was not expected, and occurred 1 time.",
    ]
    facts = dict(zip(texts(page, ".fold dt"), texts(page, ".fold dd"), strict=True))
    assert facts["Modes"] == "ECC on, MPS off, exclusive process off"
    assert facts["Xids"].startswith("31 (12 times, expected); 79")
