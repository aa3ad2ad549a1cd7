"""Fills the templates."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import jinja2
from markupsafe import Markup

from cufault_report.documents import Document
from cufault_report.plots.overhead import MAX_ROWS, overhead_plot
from cufault_report.plots.timeline import timeline_plot
from cufault_report.text import count_of
from cufault_report.views import (
    answers,
    bugs,
    cases,
    environment,
    findings,
    matrix,
    nodes,
    outcome,
    program,
    severity,
    shakes,
    sites,
    steps,
    timings,
    traces,
)
from cufault_report.views.verdict import Verdict, out_of_date, verdict_of

# What the templates may call, by name.
_VIEWS = (
    answers.describe_fix,
    answers.describe_software,
    answers.describe_value,
    answers.describe_versions,
    answers.is_web_address,
    bugs.describe_compiler,
    bugs.describe_limits,
    bugs.known_bug_rows,
    bugs.new_bug_rows,
    cases.case_rows,
    count_of,
    environment.facts,
    findings.describe_place,
    findings.findings_of,
    findings.source_frame,
    matrix.describe_points,
    matrix.matrix_of,
    nodes.node_tiles,
    outcome.describe_expected,
    outcome.describe_failure,
    outcome.describe_observed,
    outcome.tool_of,
    overhead_plot,
    program.describe_address,
    program.describe_command,
    program.describe_ending,
    program.describe_line,
    shakes.run_rows,
    sites.site_rows,
    steps.mark_steps,
    timeline_plot,
    timings.is_baseline,
    timings.timings_of,
    traces.describe_repeats,
    traces.describe_timeline,
    traces.noise_rows,
    traces.timeline_steps,
    severity.benchmark_severity,
    severity.gate_severity,
)


@dataclass(frozen=True)
class Section:
    file_name: str
    document: Document
    superseded_by: str | None = None

    @cached_property
    def verdict(self) -> Verdict:
        verdict = verdict_of(self.document)
        return out_of_date(verdict, self.superseded_by) if self.superseded_by else verdict

    @property
    def template(self) -> str:
        return f"{type(self.document).__name__.lower()}.html"


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("cufault_report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals |= {view.__name__: view for view in _VIEWS}
    templates.globals |= {"Severity": severity.Severity, "MAX_PLOT_ROWS": MAX_ROWS}
    return templates


def render_page(title: str, own: Sequence[Section], elsewhere: Sequence[Section]) -> str:
    script = _asset("filter.js")
    page = _templates().get_template("page.html")
    return page.render(
        title=title,
        own=sorted(own, key=lambda section: section.verdict.badge.severity),
        elsewhere=elsewhere,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> Markup:
    return Markup((files("cufault_report") / "templates" / name).read_text(encoding="utf-8"))
