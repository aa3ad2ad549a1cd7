"""JSON, JUnit and the terminal."""

import contextlib
import json
import os
import pty
import subprocess

import junitparser
import pytest
from programs import CUFAULT, SUITES, execute, run, run_suite, without_gpu
from schemas import validate

HOST_CASES = ("--suite", SUITES / "host_cases")


def read_junit():
    xml = junitparser.JUnitXml.fromfile("junit.xml")
    return xml, {case.name: case for suite in xml for case in suite}


def test_records_follow_their_schema(fake_suite):
    validate(run_suite("host_cases", "--detector", "all", "--shard", "1/1").record)
    validate(run_suite("bad_days", "crash", "halt", "*garbled*", "--timeout", 1).record)
    env = without_gpu(CUDA_VISIBLE_DEVICES="0")
    validate(run("--suite", fake_suite({"a": "faults"}), env=env).record)
    validate(run("--suite", fake_suite({"a": "faults"}, gpu={"error": 803}), env=env).record)


@pytest.mark.parametrize("command", [["list"], ["show", "missed/markup"]])
def test_listings_follow_their_schema(command):
    document = json.loads(execute(CUFAULT, *command, *HOST_CASES, "--json", "-").stdout)
    validate(document)
    assert "missed/markup" in [case["name"] for case in document["cases"]]


def test_junit_agrees_with_the_record():
    done = run_suite("host_cases", "--suite", SUITES / "bad_days", "pass/status", "skip", "missed",
                     "crash/abort", "--junit", "junit.xml")  # fmt: skip
    xml, cases = read_junit()
    assert cases.keys() == done.verdicts.keys()
    assert (xml.tests, xml.failures, xml.errors, xml.skipped) == (7, 3, 1, 2)
    assert cases["pass/status"].is_passed
    assert cases["skip/by_itself"].result[0].message == "it is <Tuesday>"
    assert isinstance(cases["crash/abort"].result[0], junitparser.Error)
    assert "rerun" in cases["missed/no_evidence"].result[0].text


def test_junit_is_not_green_when_the_gpu_is_gone():
    assert run(*HOST_CASES, "pass", "--junit", "junit.xml").exit_code == 3
    xml, cases = read_junit()
    assert xml.errors == 1
    assert "Nothing was tested on a GPU" in cases["run"].result[0].message


def test_a_cases_text_stays_text():
    done = run_suite("host_cases", "missed/markup", "--junit", "junit.xml")
    text = r'<b>&amp;</b> ]]> "quoted" \x1b[31mred\x1b]0;title\x07 \xff naïve'
    assert text in read_junit()[1]["missed/markup"].result[0].text
    shown = execute(CUFAULT, "show", "missed/markup", *HOST_CASES).stdout
    listed = execute(CUFAULT, "list", *HOST_CASES).stdout
    by_itself = execute(SUITES / "host_cases", "missed/markup").stdout
    for output in (done.console, shown, by_itself):
        assert text in output
    assert "\x1b" not in done.console + shown + listed + by_itself


def on_terminal(**variables):
    reader, terminal = pty.openpty()
    command = [CUFAULT, "run", *HOST_CASES, "pass", "wrong_error", "-j1"]
    with subprocess.Popen(command, stdout=terminal, env=without_gpu(TERM="xterm", **variables)):
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError):  # A terminal ends with EIO.
            while chunk := os.read(reader, 4096):
                output += chunk
    os.close(reader)
    return output.decode()


def test_a_terminal_gets_colour_and_live_progress():
    output = on_terminal()
    assert "\x1b[32mpass" in output
    assert "[1/7] running pass/evidence\r" in output


def test_no_color_keeps_the_progress_and_drops_every_escape():
    output = on_terminal(NO_COLOR="1")
    assert "[1/7] running" in output
    assert "\x1b" not in output


def test_a_log_gets_plain_lines():
    done = subprocess.run(
        [CUFAULT, "run", *HOST_CASES], env=without_gpu(), capture_output=True, check=False
    )
    assert b"pass/status" in done.stdout
    assert not any(sign in done.stdout for sign in (b"\x1b", b"\r", b"running"))
