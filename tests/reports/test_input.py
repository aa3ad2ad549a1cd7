import json
import os
from pathlib import Path

import pytest
import report_samples as samples
import trace_samples
from all_samples import one_of_each
from report_page import parse, texts
from report_samples import passing_run, save

from cufault_report.errors import CommandError
from cufault_report.page import Section, render_page
from cufault_report.reading import read_document

RECORD = json.dumps(passing_run())
MARKUP = """</script></style></svg></title><!--"'><img src=x onerror=alert(1)>&amp;{{7*7}}$\\x$"""
each_format = pytest.mark.parametrize("document", one_of_each(), ids=lambda each: each["format"])


def nested(depth):
    """A record that is `depth` deep, counting itself."""
    return RECORD[:-1] + ', "unknown": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def changed(**members):
    return json.dumps(passing_run(**members))


BAD_RECORDS = {
    "empty": ("", "is empty"),
    "blank": (" \r\n", "is empty"),
    "truncated": (RECORD[:200], "is truncated, or is not JSON"),
    "two records": (RECORD * 2, "Extra data"),
    "XML": ("<testsuites/>", "is not JSON"),
    "gzip": ("\x1f\x8b\x08\x08\xff\xfe", "is not JSON"),
    "list": ("[]", "is not a cufault record"),
    "foreign": ('{"name": "left-pad"}', "is not a cufault record"),
    "other format": (changed(format="cufault-list"), "has the format 'cufault-list'"),
    "newer sweep": (changed(format="cufault-sweep", version=2), "version 2, which is newer"),
    "format of a wrong type": (changed(format=[]), "has the format []"),
    "newer": (changed(version=2, results=7), "is cufault-run version 2, which is newer"),
    "version as text": (changed(version="1"), "`version` must be"),
    "version as a boolean": (changed(version=True), "`version` must be"),
    "deep": (nested(65), "is nested more than 64 deep"),
    "very deep": ("[" * 1_000_000, "is nested more than 64 deep"),
    "wrong type": (changed(results=[{"case": 7}]), "got `int` - at `$.results[0].case`"),
    "member missing": ('{"format": "cufault-run", "version": 1}', "missing required field"),
    "NaN": (changed(seconds=float("nan")), "`$.seconds`"),
    "huge number": (changed(seconds=10**400), "`$.seconds`"),
}


@pytest.mark.parametrize(("content", "cause"), BAD_RECORDS.values(), ids=BAD_RECORDS)
def test_a_bad_record_is_rejected_by_name_and_cause(error_message, content, cause):
    Path("bad.json").write_bytes(content.encode("latin-1"))
    line = error_message(save(passing_run()), "bad.json")
    assert line.startswith("cufault-report: bad.json: ")
    assert cause in line


def test_an_oversized_record_is_rejected(error_message):
    os.truncate(save(passing_run()), (256 << 20) + 1)
    assert error_message("record.json").endswith("record.json: is larger than 256 MiB")


@pytest.mark.parametrize(("path", "cause"), [("absent", "No such file"), (".", "Is a directory")])
def test_what_cannot_be_read_is_rejected(error_message, path, cause):
    assert f"{path}: cannot be read: {cause}" in error_message(path)


def test_a_message_stays_one_harmless_line(error_message):
    assert r"a\nb\x1b[2J\udcff: cannot be read" in error_message("a\nb\x1b[2J\udcff")


def test_unknown_members_are_ignored_down_to_the_deepest_allowed(render):
    plain = render(passing_run()).read_bytes()
    assert render(json.loads(nested(64)) | {"\ud800": float("inf")}).read_bytes() == plain


@pytest.mark.parametrize(
    "document",
    [
        samples.mixed_run(),
        samples.diff(),
        samples.fleet(),
        samples.mixed_sweep(),
        samples.mixed_fuzz(),
        trace_samples.trace(),
        trace_samples.shake(),
    ],
)
def test_a_member_of_any_other_type_is_rejected_or_shown(document):
    """Whatever gets past the reader must not trip a template."""
    for place in samples.places(document):
        for value in (None, -1, "", [], {}):
            try:
                accepted = read_document(save(samples.with_member(document, place, value)))
            except CommandError:
                continue
            render_page("title", [Section("name", accepted)], [])


@pytest.mark.parametrize("percent", [-1e18, 0, 1e-300, 1e18])
def test_any_overhead_that_is_accepted_can_be_plotted(render, percent):
    document = samples.bench(gate="within")
    document["results"][-1]["overhead_percent"] = {"low": 1, "median": percent, "high": -1}
    assert parse(render(document)).svg


@pytest.mark.parametrize(
    ("encoding", "newline", "sort_keys"),
    [
        ("utf-8-sig", "\n", False),
        ("utf-8", "\r\n", False),
        ("utf-16", "\r\n", False),
        ("utf-16-be", "\n", False),
        ("utf-8", "\n", True),
    ],
)
def test_a_record_that_was_saved_again_reads_the_same(render, encoding, newline, sort_keys):
    document = passing_run(environment=samples.environment(host="nœud-七"))
    original = render(save(document)).read_bytes()
    text = json.dumps(document, indent=2, ensure_ascii=False, sort_keys=sort_keys)
    Path("record.json").write_text(text, encoding=encoding, newline=newline)
    assert render(Path("record.json")).read_bytes() == original


@each_format
def test_markup_in_any_member_stays_text(render, document):
    def shape(suffix):
        page = parse(render(samples.with_text_appended(document, suffix)))
        return [(element.name, sorted(element.attrs)) for element in page.find_all()], page

    (harmless, _), (hostile, page) = shape("x"), shape(MARKUP)
    assert hostile == harmless
    assert MARKUP in page.main.get_text()


def test_markup_in_the_title_and_in_a_files_name_stays_text(render):
    page = parse(render(save(passing_run(), "<b>.json"), options=["--title", MARKUP]))
    assert page.select("img, b") == []
    assert texts(page, "h1, .verdict code") == [f"{MARKUP} ✓ Passed", "<b>.json"]


def test_what_could_mislead_is_escaped(render):
    page = parse(render(samples.run(samples.result("a/\u202essap\ud800\x00\x1b"))))
    assert texts(page, ".name") == [r"a/\u202essap\ud800\x00\x1b"]


@pytest.mark.filterwarnings("error")
def test_a_name_in_a_plot_is_neither_mathematics_nor_a_colour(render):
    names = ["$x^2$", r"$\nothing{$", "<b>七</b>", "#000001"]
    assert set(names) <= set(texts(parse(render(samples.bench(names=names))).svg, "text"))
