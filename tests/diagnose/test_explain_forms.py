"""The same log, as terminals, launchers, log shippers and Windows leave it."""

import json
import textwrap

import pytest
from explaining import CUBLAS, TRIGGERED, assert_line, findings, only, xid_line

LOG = (
    "epoch 2\n"
    + CUBLAS
    + "".join(assert_line(thread=thread) for thread in range(3))
    + TRIGGERED
    + "cudaFree failed: invalid argument\n"
    + xid_line(43)
)


def each_line(change):
    return lambda log: "".join(change(line) + "\n" for line in log.splitlines())


def cut_every(width):
    return each_line(
        lambda line: "\n".join(line[at : at + width] for at in range(0, len(line), width))
    )


def as_go_writes_json(text):
    escaped = json.dumps({"log": text})
    return "".join(f"\\u{ord(each):04x}" if each in "<>&" else each for each in escaped)


def coloured(line):
    return " ".join(f"\x1b[1;31m{word}\x1b[0m" for word in line.split(" "))


def boxed(line):
    return "\n".join(f"│ {part:<60} │" for part in textwrap.wrap(line, 60))


FORMS = {
    "rank": each_line(lambda line: f"[rank12]: {line}"),
    "mpi": each_line(lambda line: f"[1,3]<stderr>:{line}"),
    "time": each_line(lambda line: f"2026-03-02T10:11:12.5Z node7.example:8080: 12:00:01: {line}"),
    "colour": each_line(coloured),
    "link": each_line(lambda line: f"\x1b]8;;file:///a\x1b\\{line}\x1b]8;;\x07"),
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "no-break spaces": lambda log: log.replace(" ", "\xa0"),
    "progress bar": lambda log: log.replace("\n", "\r 10%|█ |\r"),
    "one line": lambda log: log.replace("\n", ""),
    "long line": lambda log: "x" * 700_000 + " " + log.replace("\n", " y" * 100_000 + " "),
    "interleaved": each_line(lambda line: f"{line}\nrank 1 step 9 cuda:1"),
    **{f"cut at {width}": cut_every(width) for width in (37, 40, 60, 80)},
    "wrapped at words": each_line(lambda line: textwrap.fill(line, 50, subsequent_indent="   ")),
    "boxed": each_line(boxed),
    "json": lambda log: json.dumps({"message": log}),
    "json lines": each_line(lambda line: as_go_writes_json(coloured(line) + "\n")),
    "json in json": lambda log: as_go_writes_json(as_go_writes_json(log)),
    "python bytes": lambda log: repr(each_line(coloured)(log).encode()),
    "pasted without backticks": lambda log: log.replace("`", ""),
    "without full stops": lambda log: log.replace("failed.", "failed"),
    "byte order mark": lambda log: log.encode("utf-8-sig"),
    "utf-16": lambda log: log.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda log: ("\ufeff" + log).encode("utf-16-be"),
    "utf-16 without a mark": lambda log: log.encode("utf-16-le"),
    "latin-1 and NULs": lambda log: b"d\xe9but \0\0\0\n" + log.encode(),
}


def gist(found):
    keys = ("error", "xid", "status", "count", "title", "echo_of", "source")
    return [[finding[key] for key in keys] for finding in found]


@pytest.fixture(scope="module")
def clean():
    found = findings(LOG)
    assert [finding["count"] for finding in found] == [3, 1, 1, 1]
    assert found[0]["source"] == {"kernel": "loss", "file": "Loss.cu", "line": 31}
    return gist(found)


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_log_changes_nothing(form, clean):
    assert gist(findings(FORMS[form](LOG))) == clean


@pytest.mark.parametrize("escapes", range(3))
def test_a_windows_path_is_no_escape(escapes):
    log = "worker 'a': " + assert_line(place=r"C:\new\runs\u0041\nll.cu:12: ")
    for _ in range(escapes):
        log = as_go_writes_json(log)
    finding = only(log)
    assert finding["source"] == {"kernel": None, "file": "nll.cu", "line": 12}
    assert r"C:\new\runs\u0041\nll.cu" in finding["first"]["text"]
    assert "class label" in finding["title"]


def test_a_line_that_another_process_cut_into_is_no_new_finding():
    line = assert_line()
    assert only(line[:-22] + line + line[-22:] + line)["count"] == 3


def test_lines_are_counted_as_in_the_file():
    log = "quiet\r\n" * 100_000 + json.dumps("a\nb\n") + "\n" + json.dumps("c\n" + TRIGGERED)
    assert only(log)["first"] == {
        "log": "standard input",
        "line": 100_002,
        "text": TRIGGERED.strip(),
    }
