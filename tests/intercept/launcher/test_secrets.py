"""No secret reaches the console, a record or a report."""

import json
from pathlib import Path

import pytest
from driver_programs import USER, cufault, needs_plain_shim, read_record, with_driver
from programs import SOURCE, execute

from cufault_report.cli import main as report

pytestmark = needs_plain_shim

SCRIPT = f'echo "$@" $WANDB_API_KEY $CUDA_REGISTRY $DB_PASSWORD | tee /dev/stderr; {USER} ignored'
PROGRAM = ("env", "WANDB_API_KEY=leak1", "sh", "-c", SCRIPT, "sh", "--hf-token=leak2")
PROGRAM += ("--password", "leak3 'x", "--max-tokens", "128")
VARIABLES = {"CUDA_REGISTRY": "leak4", "CUDA_MODULE_TOKEN": "leak5", "DB_PASSWORD": "leak6"}


def test_a_sweep_shows_no_secret_and_its_replay_works_once_they_are_set():
    flags = ("--calls", "alloc", "--check", "API_KEY=leak7 grep -q right")
    outputs = ("--json", "record.json", "--junit", "junit.xml")
    done = cufault("sweep", *flags, *outputs, "--", *PROGRAM, **VARIABLES)
    assert (done.returncode, report(["record.json", "-o", "page.html"])) == (1, 0)
    for text in (done.stdout + done.stderr, *(path.read_text() for path in Path().iterdir())):
        assert [number for number in range(1, 8) if f"leak{number}" in text] == []
        assert "--max-tokens 128" in text

    replay = read_record()["sites"][0]["replay"]
    assert "WANDB_API_KEY" in execute("sh", "-c", replay, env=with_driver()).stderr
    given = with_driver(WANDB_API_KEY="a", HF_TOKEN="b", PASSWORD="c 'd")
    expected = "--hf-token=b --password c 'd --max-tokens 128 a\nwrong\n"
    assert execute("sh", "-c", replay, env=given).stdout == expected


@pytest.mark.parametrize("command", [("inject", "alloc"), ("fence",)])
def test_the_record_of_a_single_run_shows_no_secret(command):
    cufault(*command, "--json", "record.json", "--", *PROGRAM, **VARIABLES)
    assert [number for number in range(1, 7) if f"leak{number}" in str(read_record())] == []


@pytest.mark.parametrize("words", [("--", "HF_TOKEN=leak1"), ("--password", "leak1", "--", "true")])
def test_a_usage_error_shows_no_secret(words):
    done = cufault("sweep", *words)
    assert (done.returncode, "leak1" in done.stderr) == (2, False)


def test_a_secret_that_the_kept_tail_would_cut_is_still_hidden():
    script = f"{USER} reported; printf '%s%4090s' $DB_PASSWORD ''"
    flags = ("--calls", "peer", "--json", "record.json")
    cufault("sweep", *flags, "--", "sh", "-c", script, DB_PASSWORD="a-long-one-leak1")
    assert "leak1" not in read_record()["clean"]["output"]


def test_the_secrets_of_an_older_record_are_not_shown():
    baseline = SOURCE / "reports/baselines/run-h100-driver580-cuda13.0.json"
    run = json.loads(baseline.read_text())
    run["environment"]["cuda_settings"]["CUDA_REGISTRY_TOKEN"] = "leak1"
    Path("run.json").write_text(json.dumps(run))
    shown = cufault("diff", baseline, "run.json").stdout
    assert "CUDA_REGISTRY_TOKEN" in shown

    cufault("sweep", "--calls", "alloc", "--json", "record.json", "--", USER, "ignored")
    sweep = read_record()
    sweep["command"] += ["--password", "leak2", "https://me:leak3@host"]
    sweep["sites"][0]["replay"] += " --password leak2"
    Path("record.json").write_text(json.dumps(sweep))
    assert report(["run.json", "record.json", "-o", "page.html"]) == 0
    shown += Path("page.html").read_text()
    assert [number for number in range(1, 4) if f"leak{number}" in shown] == []
