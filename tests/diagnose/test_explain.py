"""explain as a command: its arguments, its outputs, and real logs."""

import json
import re
from pathlib import Path

import pytest
from explaining import CUBLAS, ILLEGAL, assert_line, explain, findings, only, xid_line
from programs import SOURCE
from real_logs import EXPECTED, assert_explained, findings_in, names_of
from schemas import validate

LOGS = SOURCE / "tests/diagnose/logs"


@pytest.mark.parametrize("name", EXPECTED)
def test_a_real_log_gives_its_first_cause(name):
    assert_explained(name, LOGS / f"{name}.log")


def test_the_xids_of_real_faults_point_at_the_program():
    found = findings_in(LOGS / "kernel.log")
    assert sorted(names_of(found)) == [13, 31, 43]
    assert {finding["points_at"] for finding in found} == {"program"}


def test_the_json_follows_its_schema():
    validate(json.loads(explain("--json", "-", "700", *sorted(LOGS.glob("*.log"))).stdout))


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["700"], ["cudaErrorIllegalAddress"]),
        (["77"], ["cudaErrorIllegalAddress"]),
        (["7"], ["cudaErrorLaunchOutOfResources"]),
        (["600"], ["cudaErrorNotReady"]),
        (["cudaErrorAssert"], ["cudaErrorAssert"]),
        (["CUDA_ERROR_LAUNCH_FAILED"], ["cudaErrorLaunchFailure"]),
        (["illegal-address"], ["cudaErrorIllegalAddress"]),
        (["CUDNN_STATUS_BAD_PARAM"], ["CUDNN_STATUS_BAD_PARAM"]),
        (["invalid argument"], ["cudaErrorInvalidValue"]),
        (["invalid", "device", "function"], ["cudaErrorInvalidDeviceFunction"]),
        (["xid", "79"], [79]),
        (["Xid 48"], [48]),
        (["XID119"], [119]),
        (
            ["9", "xid", "63", "98"],
            ["cudaErrorInvalidConfiguration", 63, "cudaErrorInvalidDeviceFunction"],
        ),
        (["0"], []),
        (["4242"], []),
    ],
)
def test_an_error_can_be_looked_up(words, names):
    found = findings(b"", *words)
    assert names_of(found) == names
    assert all(finding["first"] is None for finding in found)


@pytest.mark.parametrize(("text", "name"), [("700\n", "cudaErrorIllegalAddress"), ("xid 79", 79)])
def test_a_bare_number_can_be_piped(text, name):
    assert names_of(findings(text)) == [name]


def test_a_file_wins_over_a_code_of_the_same_name(tmp_path):
    (tmp_path / "700").write_text("all is well\n")
    assert explain("700", cwd=tmp_path).returncode == 3


def test_an_xid_that_is_not_known_is_said_to_be():
    finding = only(xid_line(777))
    assert (finding["points_at"], finding["must_restart"]) == ("unknown", None)
    assert "does not know" in finding["title"]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("train.log", "train.log: there is no such file"),
        ("logs/cudaErrorAssert.txt", "there is no such file"),
        ("cudaErrorNonsense", "no such error"),
        ("xid", "no such error"),
        (".", "there is no log in it"),
    ],
)
def test_what_is_neither_a_log_nor_an_error_is_refused(word, message, tmp_path):
    done = explain(word, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_json_does_not_replace_a_log(tmp_path):
    log = tmp_path / "train.log"
    log.write_text(ILLEGAL)
    assert explain(log, "--json", log).returncode == 2
    assert log.read_text() == ILLEGAL


def test_the_logs_of_one_incident_are_read_together(tmp_path):
    (tmp_path / "rank0.log").write_text(CUBLAS)
    (tmp_path / "rank1.log").write_text("starting\n\n" + assert_line())
    done = explain("rank0.log", "rank1.log", "--json", "found.json", cwd=tmp_path)
    cause, follow_on = json.loads((tmp_path / "found.json").read_text())["findings"]
    assert cause["first"] == {"log": "rank1.log", "line": 3, "text": assert_line().strip()}
    assert (follow_on["first"]["log"], follow_on["echo_of"]) == ("rank0.log", 0)
    assert done.stdout.startswith("cudaErrorAssert (710): a class label is out of range\n")
    for row in (
        "restart +Needed",
        "stack trace Not to be",
        "reproduce +cufault run labels/one_based",
    ):
        assert re.search(rf"(?m)^  {row}", done.stdout)
    assert done.stdout.endswith("could not run (rank0.log:1)\n")


def test_a_logs_text_cannot_control_the_terminal():
    done = explain(log=assert_line("\x07\x9b2J \u202e x").encode() + b"\xff CUDA error 700 \x08\n")
    assert done.returncode == 1
    assert re.fullmatch(r"[ -~\n]+", done.stdout)


def test_a_secret_in_a_quoted_line_is_redacted():
    log = "train.py --password hunter2hunter2 failed: CUDA error 700 (WANDB_API_KEY=abcd1234efgh)\n"
    done = explain("--json", "found.json", log=log)
    for output in (done.stdout, Path("found.json").read_text()):
        assert "train.py --password <redacted> failed: CUDA error 700" in output
        assert "abcd1234efgh" not in output


def test_reports_beyond_the_limit_are_counted():
    log = "".join(assert_line(f"x < {limit}") for limit in range(205)) + xid_line(79)
    document = json.loads(explain("--json", "-", log=log).stdout)
    assert (len(document["findings"]), document["left_out"]) == (201, 5)
    assert "Left out: 5 reports" in explain(log=log).stdout
