"""Each document's own verdict, in the one shape that the top of the page shows."""

from collections import Counter
from dataclasses import dataclass, replace

from cufault_report.documents import Document
from cufault_report.documents.bench import Bench, BenchSummary, Gate
from cufault_report.documents.common import Record, Summary, ToolRecord
from cufault_report.documents.diff import Diff
from cufault_report.documents.fence import Fence
from cufault_report.documents.fleet import Fleet
from cufault_report.documents.fuzz import Fuzz
from cufault_report.documents.inject import Inject
from cufault_report.documents.run import Run, RunSummary
from cufault_report.documents.shake import Shake
from cufault_report.documents.sweep import Sweep
from cufault_report.documents.trace import Trace
from cufault_report.text import count_of, one_line, shortened
from cufault_report.views.answers import excused_bug, known_bug_notes
from cufault_report.views.bugs import describe_compiler, describe_search, failing_bugs
from cufault_report.views.environment import caveats, describe_machine
from cufault_report.views.findings import findings_of
from cufault_report.views.program import describe_command
from cufault_report.views.severity import (
    Severity,
    benchmark_severity,
    case_severity,
    gate_severity,
    site_severity,
)
from cufault_report.views.traces import describe_repeats


@dataclass(frozen=True)
class Badge:
    severity: Severity
    word: str


@dataclass(frozen=True)
class Verdict:
    badge: Badge
    kind: str
    subject: str
    headline: str
    notes: tuple[str, ...]


_PASSED = Badge(Severity.GOOD, "Passed")
_FAILED = Badge(Severity.BAD, "Failed")
_NOT_TESTED = Badge(Severity.WARNING, "Not tested")
_NOTHING_PASSED = Badge(Severity.WARNING, "Nothing passed")
_NOT_REPEATABLE = Badge(Severity.WARNING, "Not repeatable")
_OUT_OF_DATE = Badge(Severity.WARNING, "Out of date")
_NO_GPU = Badge(Severity.WARNING, "No GPU")
_INCOMPLETE = Badge(Severity.BAD, "Incomplete")
_EXIT_CODES = {0: _PASSED, 3: _NOT_TESTED, 4: Badge(Severity.BAD, "Unhealthy")}
_GATE_WORDS = {
    "within": "Within budget",
    "over": "Over budget",
    "too_noisy": "Too noisy",
    "unjudged": "Not judged",
}
_DIFF_BADGES = {
    "same": Badge(Severity.GOOD, "Same"),
    "not_compared": Badge(Severity.WARNING, "Not compared"),
    "inconclusive": Badge(Severity.WARNING, "Inconclusive"),
    "changed": Badge(Severity.WARNING, "Changed"),
    "regressed": Badge(Severity.BAD, "Regressed"),
}
_FLEET_BADGES = {
    "ok": Badge(Severity.GOOD, "OK"),
    "not_ok": Badge(Severity.BAD, "Not OK"),
    "empty": Badge(Severity.WARNING, "Empty"),
}
_COMMAND_WIDTH = 60  # The subject is also in a heading that stays in view.


def verdict_of(document: Document) -> Verdict:  # noqa: PLR0911 (one for each format)
    match document:
        case Run():
            return _run_verdict(document)
        case Bench():
            return _bench_verdict(document)
        case Sweep():
            return _sweep_verdict(document)
        case Inject() | Fence():
            return _tool_verdict(document)
        case Trace():
            return _trace_verdict(document)
        case Shake():
            return _shake_verdict(document)
        case Fuzz():
            return _fuzz_verdict(document)
        case Diff():
            badge = _DIFF_BADGES.get(document.verdict, _FAILED)
            if badge.severity is Severity.GOOD and not document.compared:
                badge = _DIFF_BADGES["not_compared"]
            subject = f"{document.old.path} → {document.new.path}"
            return Verdict(badge, "Diff", subject, document.headline, document.warnings)
        case Fleet():
            badge = _FLEET_BADGES.get(document.verdict, _FAILED)
            if badge.severity is Severity.GOOD and not document.summary.gpus:
                badge = _FLEET_BADGES["empty"]
            size = document.summary
            subject = f"{count_of(size.gpus, 'GPU')} on {count_of(size.nodes, 'node')}"
            return Verdict(badge, "Fleet", subject, document.headline, document.warnings)


def out_of_date(verdict: Verdict, untested_file: str) -> Verdict:
    note = f"A later run tested nothing. It kept this record, and left {untested_file} beside it."
    badge = verdict.badge if verdict.badge.severity is Severity.BAD else _OUT_OF_DATE
    return replace(verdict, badge=badge, notes=(note, *verdict.notes))


def _run_verdict(run: Run) -> Verdict:
    severities = Counter(
        case_severity(result.verdict, run.options.strict) for result in run.results
    )
    summary = run.summary
    headline = _describe_counts(
        passed=summary.passed if summary else severities[Severity.GOOD],
        failed=summary.failed if summary else severities[Severity.BAD],
        unconfirmed=summary.unconfirmed if summary else severities[Severity.WARNING],
        skipped=summary.skipped if summary else severities[Severity.SKIPPED],
    )
    if known_bugs := sum(excused_bug(result) is not None for result in run.results):
        headline += f"; {count_of(known_bugs, 'known bug')} present"
    badge = _record_badge(run, summary, severities)
    notes = (*_notes(run, summary, severities), *known_bug_notes(run))
    return Verdict(badge, "Cases", describe_machine(run.environment), headline, notes)


def _bench_verdict(bench: Bench) -> Verdict:
    severities = Counter(benchmark_severity(benchmark.status) for benchmark in bench.benchmarks)
    severities[Severity.GOOD] = len({(timing.suite, timing.benchmark) for timing in bench.results})
    summary = bench.summary
    headline = _describe_counts(
        measured=summary.measured if summary else severities[Severity.GOOD],
        failed=summary.failed if summary else severities[Severity.BAD],
        skipped=summary.skipped if summary else severities[Severity.SKIPPED],
    )
    badge = _record_badge(bench, summary, severities)
    if gate := bench.gate:
        headline = f"{_describe_gate(gate)}; {headline}"
        judged = "unjudged" if gate.verdict == "within" and not gate.judged else gate.verdict
        gate_badge = Badge(gate_severity(judged), _GATE_WORDS.get(judged, _FAILED.word))
        # The gate has the more specific word, unless something else went wrong.
        if badge in (_PASSED, _FAILED, _NOT_TESTED) and gate_badge.severity <= badge.severity:
            badge = gate_badge
    elif badge == _PASSED:
        badge = Badge(Severity.GOOD, "Measured")
    notes = _notes(bench, summary, severities)
    return Verdict(badge, "Benchmarks", describe_machine(bench.environment), headline, notes)


def _sweep_verdict(sweep: Sweep) -> Verdict:
    severities = Counter(site_severity(site.class_, site.failed) for site in sweep.sites)
    summary = sweep.summary
    badge = _record_badge(sweep, summary, severities)
    # Whatever kept a sweep from starting, it is not known to be a missing GPU.
    if not sweep.sites and _EXIT_CODES.get(summary.exit_code) == _NOT_TESTED:
        badge = _NOT_TESTED
    notes = _notes(sweep, summary, severities)
    if sweep.selection and sweep.selection.partial:
        selected = f"{summary.planned or 0:,} of {count_of(sweep.selection.found, 'call site')}"
        notes += (f"A partial sweep: it covers {selected}.",)
    if allowed := severities[Severity.WARNING]:
        notes += (
            f"{count_of(allowed, 'site')} would have failed, had the class not been allowed.",
        )
    subject = _describe_program(sweep)
    return Verdict(badge, "Sweep", subject, _describe_sites(sweep, severities[Severity.BAD]), notes)


def _tool_verdict(record: Inject | Fence) -> Verdict:
    if isinstance(record, Inject):
        tested = sum(rule.fired > 0 for rule in record.rules)
        headline = f"{tested} of {count_of(len(record.rules), 'rule')} fired"
    else:
        with_redzones = sum(group.count for group in record.unfenced if group.redzones)
        tested = record.fenced + with_redzones
        headline = f"{count_of(record.fenced, 'allocation')} fenced"
        if with_redzones:
            headline += f", {with_redzones:,} with only redzones"
    return _program_verdict(record, headline, is_tested=tested > 0)


def _trace_verdict(trace: Trace) -> Verdict:
    summary = trace.summary
    headline = f"{count_of(summary.planned or 0, 'operation')} traced"
    if summary.checksums:
        headline += f"; {describe_repeats(trace)}"
    verdict = _program_verdict(trace, headline, is_tested=summary.checksums > 0)
    # A trace is also incomplete if its program failed or did nothing, which says more.
    stated = _EXIT_CODES.get(summary.exit_code, _FAILED)
    if summary.exit_code == 1 or (stated == _NOT_TESTED and not summary.checksums):
        return replace(verdict, badge=stated)
    # A program that varies is not wrong, though the finding that says so counts as failed.
    has_failed = any(each.failed and each.kind != "not_repeatable" for each in trace.findings)
    if trace.complete and trace.first_varying and stated == _NOT_TESTED and not has_failed:
        return replace(verdict, badge=_NOT_REPEATABLE)
    return verdict


def _shake_verdict(shake: Shake) -> Verdict:
    results = shake.coverage.results
    headline = f"{count_of(len(shake.runs), 'run')}, with {count_of(results, 'result')} compared"
    return _program_verdict(shake, headline, is_tested=results > 0 and len(shake.runs) > 1)


def _program_verdict(record: ToolRecord, headline: str, *, is_tested: bool) -> Verdict:
    findings = findings_of(record)
    failed = sum(finding.failed for finding in findings)
    kinds = {"error": failed, "warning": len(findings) - failed}
    if counts := [count_of(count, kind) for kind, count in kinds.items() if count]:
        headline = f"{', '.join(counts)}; {headline}"
    badge = _EXIT_CODES.get(record.summary.exit_code, _FAILED)
    if not record.complete:
        badge = _INCOMPLETE
    elif badge.severity is not Severity.BAD and (failed or not is_tested):
        badge = _FAILED if failed else _NOT_TESTED
    # These records count in `planned` what they did, and not what they were meant to do.
    stated = Summary(exit_code=record.summary.exit_code, reason=record.summary.reason)
    notes = _notes(record, stated, Counter())
    return Verdict(badge, type(record).__name__, _describe_program(record), headline, notes)


def _fuzz_verdict(fuzz: Fuzz) -> Verdict:
    summary = fuzz.summary
    severities = Counter(
        {Severity.BAD: len(failing_bugs(fuzz)), Severity.GOOD: summary.results_checked}
    )
    # A search plans no number of programs, so it cannot fall short of one.
    stated = Summary(exit_code=summary.exit_code, reason=summary.reason)
    notes = _notes(fuzz, stated, severities)
    if not fuzz.options.known_bugs:
        notes += ("Under --no-known-bugs, every bug counts as new.",)
    subject = " · ".join(
        filter(None, (describe_compiler(fuzz), describe_machine(fuzz.environment)))
    )
    kind = "Replay" if fuzz.options.replay else "Fuzz"
    badge = _record_badge(fuzz, stated, severities)
    return Verdict(badge, kind, subject, describe_search(fuzz), notes)


def _describe_program(record: Sweep | ToolRecord) -> str:
    command = shortened(one_line(describe_command(record.command)), _COMMAND_WIDTH)
    return f"{command} · {describe_machine(record.environment)}"


def _record_badge(record: Record, summary: Summary | None, severities: Counter[Severity]) -> Badge:
    stated = _EXIT_CODES.get(summary.exit_code, _FAILED) if summary else _PASSED
    if not record.complete:
        return _INCOMPLETE
    if stated.severity is Severity.BAD:
        return stated
    if severities[Severity.BAD]:
        return _FAILED
    if record.environment.gpu is None:
        return _NO_GPU
    if not severities[Severity.GOOD]:
        return _NOTHING_PASSED if severities[Severity.WARNING] else _NOT_TESTED
    return _INCOMPLETE if summary and severities.total() < (summary.planned or 0) else stated


def _notes(
    record: Record, summary: Summary | None, severities: Counter[Severity]
) -> tuple[str, ...]:
    notes = []
    if summary and summary.reason:
        notes.append(summary.reason)
    if summary and summary.planned and not record.complete:
        notes.append(f"A complete run would have {summary.planned:,}.")
    if isinstance(summary, RunSummary | BenchSummary) and severities[Severity.BAD] > summary.failed:
        uncounted = count_of(severities[Severity.BAD] - summary.failed, "more result")
        notes.append(f"These counts leave out {uncounted} with a failing or unknown verdict.")
    return (*notes, *caveats(record))


def _describe_counts(**counts: int) -> str:
    return ", ".join(
        f"{count:,} {word}"
        for word, count in counts.items()
        if count or word not in ("unconfirmed", "skipped")
    )


def _describe_sites(sweep: Sweep, failed: int) -> str:
    if not sweep.sites:
        return "No site was tried"
    summary = sweep.summary
    counts = {
        "ignored": summary.ignored,
        "crashed": summary.crashed,
        "hung": summary.hung,
        "reported": summary.reported,
        "recovered": summary.recovered,
        "not reached": summary.not_reached,
    }
    counts["of an unknown class"] = len(sweep.sites) - sum(counts.values())
    classes = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count > 0)
    return f"{failed:,} of {count_of(len(sweep.sites), 'site')} failed; {classes}"


def _describe_gate(gate: Gate) -> str:
    within = sum(comparison.verdict == "within" for comparison in gate.judged)
    scope = f" of {gate.min_microseconds:g} µs or more" if gate.min_microseconds else ""
    return (
        f"{gate.variant} costs at most {gate.max_overhead_percent:g}% "
        f"in {within:,} of {count_of(len(gate.judged), 'comparison')}{scope}"
    )
