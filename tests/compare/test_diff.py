import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from programs import CUFAULT, environment, execute, run
from records import (
    ASSERT,
    LAUNCH,
    ROUND_TRIP,
    WINDOW,
    accept,
    another_error,
    bench_record,
    diff,
    result,
    run_record,
    save,
    with_gate,
    with_nothing_passed,
    with_observed,
    with_time,
    with_verdict,
    without,
)


def kinds(answer):
    return [(change["kind"], change["case"]) for change in answer["changes"]]


@pytest.mark.parametrize(
    ("new", "kind", "verdict"),
    [
        (another_error, "error", "changed"),
        (lambda: with_observed(run_record(), status=7), "error", "changed"),
        (lambda: with_observed(run_record(), point="sync", step="sync"), "point", "changed"),
        (lambda: with_observed(run_record(), step="second"), "point", "changed"),
        (lambda: with_observed(run_record(), sticky=True), "aftermath", "changed"),
        (lambda: with_verdict(run_record(), "unconfirmed"), "verdict", "changed"),
        (lambda: with_observed(run_record(), error=None, point="none"), "undetected", "regressed"),
        (lambda: with_verdict(run_record(), "control_failed"), "failed", "regressed"),
        (lambda: with_verdict(run_record(), "from_a_later_release"), "failed", "regressed"),
        (lambda: with_verdict(run_record(), "skip"), "skipped", "regressed"),
        (lambda: without(run_record()), "missing", "regressed"),
    ],
)
def test_each_kind_of_change(new, kind, verdict):
    answer = diff(run_record(), new())
    assert (answer.exit_code, answer["verdict"], kinds(answer)) == (1, verdict, [(kind, LAUNCH)])
    assert f"rerun       cufault run {LAUNCH}\n" in answer.text


@pytest.mark.parametrize(
    ("old", "kind"),
    [
        (lambda: with_verdict(run_record(), "missed"), "fixed"),
        (lambda: with_verdict(run_record(), "skip"), "added"),
        (lambda: without(run_record()), "added"),
    ],
)
def test_a_change_for_the_better_is_still_a_change(old, kind):
    answer = diff(old(), run_record())
    assert (answer.exit_code, answer["verdict"], kinds(answer)) == (1, "changed", [(kind, LAUNCH)])


def test_what_depends_on_timing_is_no_change():
    new = with_observed(run_record(), WINDOW, point="launch", step="launch")
    assert result(new, WINDOW)["expected"]["earliest"] == "launch"
    result(new, ASSERT)["observed"]["assertion"] |= {"thread": [19, 0, 0], "line": 1}
    result(new, ASSERT)["seconds"] *= 50
    new["xids"]["seen"][0]["count"] += 1
    answer = diff(run_record(), new)
    assert (answer.exit_code, answer["changes"], answer["environment"]) == (0, [], [])
    assert answer.text.startswith("same: no change (3 cases compared)\n")


def test_another_assert_is_a_change():
    new = run_record()
    result(new, ASSERT)["observed"]["assertion"]["condition"] = "0 <= p <= 1"
    assert kinds(diff(run_record(), new)) == [("error", ASSERT)]


def test_a_failure_on_both_sides_is_a_regression_until_it_is_accepted():
    records = [with_verdict(run_record(), "missed")] * 2
    answer = diff(*records)
    assert (answer.exit_code, kinds(answer)) == (1, [("failed", LAUNCH)])
    assert answer["changes"][0]["old"].startswith("missed: ")
    entry = {"case": LAUNCH, "kind": "failed", "old": "as before it failed", "new": "missed"}
    assert diff(*records, *accept(entry)).exit_code == 0
    assert diff(*records, *accept(entry | {"new": "crash"})).exit_code == 1


def test_nothing_passed_is_never_the_same():
    answer = diff(with_nothing_passed(), with_nothing_passed())
    assert (answer.exit_code, answer["verdict"]) == (3, "not_compared")


def test_measured_benchmarks_without_times_are_incomplete():
    untimed = bench_record() | {"results": []}
    answer = diff(untimed, untimed)
    assert (answer.exit_code, kinds(answer)) == (1, [("incomplete", None)])


def test_a_record_with_fewer_results_than_planned_is_incomplete():
    record = run_record()
    record["summary"]["planned"] = 211
    answer = diff(record, record)
    assert (answer.exit_code, kinds(answer)) == (1, [("incomplete", None)])
    assert "3 of 211 planned results" in answer.text


def test_a_run_that_failed_as_a_whole_is_never_the_same():
    record = run_record()
    record["summary"] |= {"exit_code": 1, "reason": "A later release's reason."}
    assert kinds(diff(record, record)) == [("failed", None)]


def test_an_accepted_failure_does_not_hide_too_many_skips():
    record = with_verdict(with_verdict(run_record(), "skip", ASSERT), "missed")
    record["options"]["max_skips"] = 0
    assert diff(record, record, *accept({"case": LAUNCH, "kind": "failed"})).exit_code == 1


def test_an_expectation_that_is_no_longer_called_documented_is_no_change():
    old, new = (with_verdict(another_error(), each) for each in ("wrong_error", "unconfirmed"))
    result(new, ASSERT)["expected"]["basis"] = "observed"
    assert diff(old, new).exit_code == 0


@pytest.mark.parametrize("side", [0, 1])
def test_an_incomplete_record_is_never_the_same(side):
    records = [run_record(), run_record()]
    records[side]["complete"] = False
    answer = diff(*records)
    assert (answer.exit_code, kinds(answer)) == (1, [("incomplete", None)])


def test_an_unexpected_xid_is_a_regression():
    new = run_record()
    new["xids"]["seen"].append({"xid": 79, "count": 1, "expected": False})
    answer = diff(run_record(), new)
    assert (answer["verdict"], answer["changes"][0]["new"]) == ("regressed", "Xid 79 (once)")


def test_a_narrower_selection_is_lost_coverage_and_a_wider_one_is_not():
    narrow = without(run_record())
    narrow["selection"]["globs"] = ["labels"]
    answer = diff(run_record(), narrow)
    assert (kinds(answer), answer["changes"][0]["new"]) == ([("missing", LAUNCH)], "not selected")
    assert diff(narrow, run_record())["headline"].endswith(
        "no change (2 cases compared, 1 left out)"
    )


def test_a_run_that_the_harness_could_not_judge_is_never_the_same():
    record = with_verdict(run_record(), "harness_error")
    record["summary"]["exit_code"] = 4
    waived = diff(record, record, *accept({"case": LAUNCH, "kind": "failed"}))
    assert (waived.exit_code, kinds(waived)) == (1, [("incomplete", None), ("failed", LAUNCH)])


def test_what_an_incomplete_old_run_never_reached_is_not_new():
    old = without(run_record()) | {"complete": False}
    assert kinds(diff(old, run_record())) == [("incomplete", None)]


@pytest.mark.parametrize(
    ("old", "new", "exit_code", "found"),
    [
        ("within", "within", 0, []),
        ("over", "within", 0, []),
        ("within", "over", 1, [("over_budget", ROUND_TRIP)]),
        ("over", "over", 1, [("over_budget", ROUND_TRIP)]),
        ("within", "too_noisy", 3, [("inconclusive", ROUND_TRIP)]),
        ("within", "unjudged", 3, [("inconclusive", None)]),
    ],
)
def test_the_new_records_gate_counts(old, new, exit_code, found):
    records = [with_gate(bench_record(), verdict) for verdict in (old, new)]
    answer = diff(*records)
    assert (answer.exit_code, kinds(answer)) == (exit_code, found)
    accepted = diff(*records, *accept({"case": ROUND_TRIP, "kind": "over_budget"}))
    assert accepted.exit_code == (0 if new == "over" else exit_code)


def test_a_failure_counts_even_if_the_old_run_did_not_ask_for_the_case():
    old = without(run_record())
    old["selection"]["globs"] = ["labels"]
    assert kinds(diff(old, with_verdict(run_record(), "crash"))) == [("failed", LAUNCH)]


def test_records_with_nothing_in_common_are_not_the_same(fake_suite):
    suite = fake_suite({"a": "faults", "b": "faults"})
    env = environment(CUDA_VISIBLE_DEVICES="0")
    shards = [run("--suite", suite, "--shard", part, env=env).record for part in ("1/2", "2/2")]
    answer = diff(*shards)
    assert (answer.exit_code, answer["verdict"]) == (3, "not_compared")


def test_a_gpu_that_was_missing_both_times_is_not_green():
    record = run_record(gpu=None, uuid=None)
    record["summary"]["exit_code"] = 3
    assert diff(record, record).exit_code == 3


def test_the_environment_comes_before_the_changes_and_another_build_is_warned_of():
    new = another_error()
    new["environment"] |= {"libcuda": "595.1", "driver_dir": "/a b"}
    new["environment"]["cuda_settings"]["CUDA_CACHE_PATH"] = "/c"
    assert not any("build" in warning for warning in diff(run_record(), new)["warnings"])
    new["environment"]["suites"][0]["build"] = "f00d"
    answer = diff(run_record(), new)
    names = [fact["name"] for fact in answer["environment"]]
    assert names == ["libcuda", "driver_dir", "CUDA_CACHE_PATH", "build of catalogue"]
    order = ["changed:", "-> 595.1", "build differs", "module was not under test", "Another error"]
    assert sorted(order, key=answer.text.index) == order
    assert answer["changes"][0]["rerun"].endswith("--driver-dir '/a b'")


def test_the_rerun_command_runs_that_case(fake_suite):
    env = environment(CUDA_VISIBLE_DEVICES="0,1")
    flags = ("--detector", "soft", "--device", "1")
    records = [
        run(
            "--suite", fake_suite({"a": way, "b": "faults"}, name="my suite"), *flags, env=env
        ).record
        for way in ("faults", "differs")
    ]
    (change,) = diff(*records)["changes"]
    again = run(*shlex.split(change["rerun"])[2:], env=env)
    assert again.verdicts == {"a": "wrong_error"}
    assert (again.results["a"]["detector"], again.record["environment"]["uuid"]) == (
        "soft",
        "GPU-1",
    )


@pytest.mark.parametrize(
    ("new", "flags", "found", "exit_code"),
    [
        ((11.5, 12.4, 14), [], [], 0),
        ((12.2, 13, 14), [], ["slower"], 1),
        ((12.2, 13, 14), ["--tolerance", "20"], [], 0),
        ((11.1, 12, 13), ["--tolerance", "0"], ["slower"], 1),
        ((7, 7.5, 8), [], ["faster"], 1),
        ((10.5, 30, 40), [], ["inconclusive"], 3),
        ((12.1, 13, 14), [], ["inconclusive"], 3),
        ((9, 10, 30), [], ["inconclusive"], 3),
    ],
)
def test_times_differ_if_their_intervals_lie_apart_and_wide_ones_are_inconclusive(
    new, flags, found, exit_code
):
    answer = diff(with_time(bench_record(), 9, 10, 11), with_time(bench_record(), *new), *flags)
    assert (answer.exit_code, kinds(answer)) == (exit_code, [(kind, ROUND_TRIP) for kind in found])
    assert (f"cufault bench {ROUND_TRIP} --suite platform" in answer.text) == bool(found)


@pytest.mark.parametrize(
    ("benchmark", "factor", "verdict"),
    [
        ("launch/queued", 1.21, "same"),
        ("launch/queued", 1 / 1.21, "same"),
        ("launch/queued", 1.26, "inconclusive"),
        ("launch/queued", 1.3, "regressed"),
        ("copy/device_to_device", 1.15, "regressed"),
    ],
)
def test_a_host_bound_time_from_one_process_gets_more_tolerance(benchmark, factor, verdict):
    old, new = bench_record(), bench_record()
    for record, scale in ((old, 1), (new, factor)):
        time = next(each for each in record["results"] if each["benchmark"] == benchmark)
        time.pop("processes", None)
        time["microseconds"] = median = 10 * scale
        time["microseconds_interval"] = {"low": 0.99 * median, "high": 1.01 * median}
    assert diff(old, new)["verdict"] == verdict


@pytest.mark.parametrize(
    ("benchmark", "new", "verdict"),
    [
        ("copy/pageable_to_device", (10640, 11016, 11443), "same"),
        ("copy/pageable_to_device", (11640, 12160, 12230), "regressed"),
        ("launch/queued", (10640, 11016, 11443), "regressed"),
    ],
)
def test_a_time_on_the_hosts_clock_may_drift_between_runs(benchmark, new, verdict):
    """The first pair is from two runs on one H100. The second is the older run, 30% slower."""
    old = with_time(bench_record(), 8951, 9352, 9406, benchmark)
    assert diff(old, with_time(bench_record(), *new, benchmark))["verdict"] == verdict


def without_times(status):
    record = bench_record()
    record["results"] = [each for each in record["results"] if each["benchmark"] != ROUND_TRIP]
    (entry,) = (each for each in record["benchmarks"] if each["benchmark"] == ROUND_TRIP)
    entry["status"] = status
    return record


@pytest.mark.parametrize(
    ("status", "changes"),
    [
        ("skip", [("skipped", ROUND_TRIP)]),
        ("timeout", [("failed", ROUND_TRIP)]),
        ("measured", [("incomplete", None), ("missing", ROUND_TRIP)]),
    ],
)
def test_a_benchmark_without_times_is_a_regression(status, changes):
    answer = diff(bench_record(), without_times(status))
    assert (answer["verdict"], kinds(answer)) == ("regressed", changes)


def test_the_times_of_a_fixed_benchmark_are_no_further_change():
    assert kinds(diff(without_times("timeout"), bench_record())) == [("fixed", ROUND_TRIP)]


def test_cases_and_benchmarks_are_not_compared():
    done = execute(CUFAULT, "diff", save("a.json", run_record()), save("b.json", bench_record()))
    assert done.returncode == 2
    assert "'a.json' is a cufault-run and 'b.json' a cufault-bench" in done.stderr


def markdown(old, new):
    done = execute(CUFAULT, "diff", save("a.json", old), save("b.json", new), "--markdown", "-")
    return done.stdout


def test_text_from_a_record_stays_text():
    hostile = "-<img src=x> | **b** _c_ [d](e) `f` ``` ~~g~~ &lt; \\| www.h.org http://i.org $(j) '"
    new = with_observed(run_record(driver=hostile + "\n# k\x1b[2J"), error=hostile)
    old = run_record()
    for record in (old, new):
        result(record, LAUNCH)["case"] = hostile
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(markdown(old, new))
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text"}
    assert {hostile, hostile + " # k\\x1b[2J"} <= {child.content for child in inline}
    (fence,) = [token for token in tokens if token.type == "fence"]
    assert shlex.split(fence.content) == ["cufault", "run", "--", hostile]
    assert "\x1b" not in diff(old, new).text


def test_markdown_mentions_nobody_and_links_no_issue():
    page = markdown(run_record(), run_record(driver="@team #12"))
    assert "@\u200bteam #\u200b12" in MarkdownIt("commonmark").render(page)


def test_markdown_fits_a_comment_and_says_what_it_left_out():
    old = run_record()
    old["results"] += [result(old, LAUNCH) | {"case": f"many/{n}"} for n in range(1000)]
    page = markdown(old, run_record())
    assert page.startswith("## regressed: 1000 regressions")
    assert len(page) < 65536
    assert page.count("| many/") + int(re.search(r"leaves out (\d+) rows", page)[1]) == 1000


@pytest.mark.parametrize("flag", ["--json", "--markdown"])
def test_an_input_is_never_overwritten(flag):
    before = Path(save("a.json", run_record())).read_text()
    assert execute(CUFAULT, "diff", "a.json", "a.json", flag, "./a.json").returncode == 2
    assert Path("a.json").read_text() == before
