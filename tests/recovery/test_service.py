"""The example service, its alerts and the drills, as far as they go without a GPU."""

import json
import os
import re
import shutil
import sys
from itertools import islice
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from programs import CUFAULT, SOURCE, SUITES, execute, without_gpu
from schemas import validate

SERVICE = SUITES / "classify"
EXAMPLE = SOURCE / "examples/service"


def drill(*arguments, service=SERVICE):
    script = SOURCE / "bench/drills/drill.py"
    return execute(
        sys.executable, "-B", script, "--cufault", CUFAULT, "--service", service, *arguments
    )


@pytest.fixture(scope="module")
def drill_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drill") / "kept"
    done = drill("no_gpu", "--keep", folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "no_gpu/service"


@pytest.fixture
def promtool():
    if not shutil.which("promtool"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("promtool is not installed")

    def succeed(*arguments, **options):
        done = execute("promtool", *arguments, **options)
        assert done.returncode == 0, done.stdout + done.stderr

    return succeed


def test_events_and_snapshots_follow_their_schemas(drill_folder):
    events = [json.loads(line) for line in (drill_folder / "events.jsonl").read_text().splitlines()]
    snapshots = [
        json.loads(path.read_text()) for path in drill_folder.glob("snapshots/*/snapshot.json")
    ]
    for document in events + snapshots:
        validate(document)
    assert snapshots
    assert {"error", "worker_not_started", "breaker_opened", "recovered", "set_aside"} <= {
        event["kind"] for event in events
    }


def test_promtool_accepts_the_metrics_and_the_alerts(drill_folder, promtool):
    promtool("check", "metrics", input=(drill_folder / "metrics.prom").read_text())
    promtool("check", "rules", EXAMPLE / "alerts.yml")
    promtool("test", "rules", EXAMPLE / "alerts_test.yml")


def test_the_alerts_and_the_docs_name_the_metrics_that_exist(drill_folder):
    metrics = (drill_folder / "metrics.prom").read_text()
    used = re.findall(r"(cufault_\w+)(?:\{(.*?)\})?", (EXAMPLE / "alerts.yml").read_text())
    assert len(used) > 5
    for name, label in used:
        assert re.search(rf"(?m)^{name}\b.*{label}", metrics), name
    documented = re.findall(
        r"`(cufault_\w+)`", (SOURCE / "docs/reference/telemetry.md").read_text()
    )
    assert set(documented) == set(re.findall(r"# TYPE (\w+)", metrics))


def test_a_malformed_batch_is_set_aside_with_its_cause():
    done = execute(SERVICE, "--events=log", input="1 2 x\n\n1 2\r\n")
    assert [line.split(":")[0] for line in done.stdout.splitlines()] == [
        "1 set_aside no token at column 5",
        "2 cpu 0",
        "3 cpu 14",
    ]


def test_workers_still_start_once_the_program_is_deleted():
    copy = shutil.copy(SERVICE, Path("classify").resolve())
    with Popen([copy, "--standbys=0"], stdin=PIPE, stderr=PIPE, env=without_gpu()) as service:
        service.stderr.readline()
        copy.unlink()
        events = (json.loads(line) for line in service.stderr)
        failures = (each for each in events if each["kind"] == "worker_not_started")
        reasons = [each["message"] for each in islice(failures, 3)]
    assert "cudaError" in reasons[-1]


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--standbys=two", "--standbys needs a number"),
        ("--standbys=99", "standbys is 99, and must be from 0 to 16"),
        ("--events=none/log", "cannot write 'none/log'"),
        ("--metrics=none/file", "cannot write 'none/file'"),
        ("--quiet", "not a flag"),
    ],
)
def test_a_bad_flag_is_refused_at_once(flag, cause):
    done = execute(SERVICE, flag, input="1\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("edit", "claim"),
    [
        (r"7s/:0\./:1./", "each good batch has the right result"),
        ("7s/$/ 1:0.5/", "each good batch has the right result"),
        ("51p", "each batch is answered once"),
        ("s/set_aside/cpu/", "the poisoned batch is set aside"),
    ],
)
def test_a_drill_fails_a_service_that_errs(edit, claim):
    faulty = Path("faulty").resolve()
    faulty.write_text(f'#!/bin/sh\n"{SERVICE}" "$@" | sed -u \'{edit}\'\n')
    faulty.chmod(0o755)
    done = drill("no_gpu", service=faulty)
    assert done.returncode == 1
    assert f"NO   {claim}" in done.stdout


def test_a_drill_fails_a_service_that_crashes_at_its_end():
    crashing = Path("crashing").resolve()
    crashing.write_text(f'#!/bin/sh\n"{SERVICE}" "$@"\nexit 134\n')
    crashing.chmod(0o755)
    assert "NO   the service ends cleanly" in drill("no_gpu", service=crashing).stdout


def test_a_service_that_ends_fails_its_drill_and_stops_the_rest():
    done = drill("no_gpu", "hardware", service="false")
    assert done.returncode == 1
    assert "fail  no_gpu  the service ended early" in done.stdout
    assert "skip  hardware  the GPU may be unhealthy" in done.stdout


def test_a_drill_that_needs_a_gpu_is_no_pass_without_one():
    done = drill("endurance", "--json", "record.json")
    assert done.returncode == 3
    assert json.loads(Path("record.json").read_text())["drills"][0]["verdict"] == "skip"


def test_a_skipped_drill_does_not_replace_an_earlier_record():
    earlier = '{"format": "cufault-drills", "version": 1}'
    Path("record.json").write_text(earlier)
    done = drill("no_gpu", "endurance", "--json", "record.json")
    assert (done.returncode, Path("record.json").read_text()) == (3, earlier)


def test_the_service_fails_if_its_answers_cannot_be_written():
    done = execute("sh", "-c", f'"{SERVICE}" --events=log > /dev/full', input="1 2\n")
    assert done.returncode == 2
    assert "cannot write the answers" in done.stderr
