"""scripts/run, in a checkout where the build and cufault are stubs."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import report_samples as samples
from programs import CUFAULT, SOURCE, environment, execute
from report_page import parse, texts
from report_samples import save

REPORT = Path("build/report.html")
NO_BUILD = """
configure() { :; }
cmake() { :; }
need_wheels() { ${PIP:-true}; touch "$root/installed"; }
"""
WRITE = 'cp made.json "$3"'  # The script puts --json FILE straight after `run`.


def write_program(path, body):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{body}\n")
    path.chmod(0o755)


@pytest.fixture(autouse=True)
def _checkout(tmp_path):
    scripts = shutil.copytree(SOURCE / "scripts", tmp_path / "scripts")
    with (scripts / "setup.sh").open("a") as setup:
        setup.write(NO_BUILD)
    write_program(tmp_path / ".venv/bin/python", f'exec "{sys.executable}" "$@"')
    baselines = tmp_path / "reports/baselines"
    baselines.mkdir(parents=True)
    (tmp_path / "reports/cufault_report").symlink_to(SOURCE / "reports/cufault_report")
    save(samples.mixed_run(), baselines / "run-gpu-all-detectors.json")
    save(samples.bench(variants=()), baselines / "bench-gpu.json")
    save(samples.passing_run(), tmp_path / "made.json")


def run_script(cufault, *arguments, **variables):
    write_program("build/bin/cufault", cufault)
    return execute("scripts/run", *arguments, env=environment(**variables))


def reported_files():
    return texts(parse(REPORT), ".verdict code")


def test_it_ends_with_the_reports_path_and_keeps_the_exit_code():
    done = run_script(f"{WRITE}; exit 4")
    assert done.returncode == 4
    assert done.stderr.endswith(f"The report is {REPORT.resolve()}\n")
    assert reported_files() == ["run.json"]


def test_afterwards_the_program_reports_with_no_package_installed():
    assert run_script(WRITE).returncode == 0
    shutil.copy(CUFAULT, "build/bin")
    Path("jinja2.py").write_text("raise SystemExit('imported from the current folder')")
    env = environment(PATH="/usr/bin:/bin", PYTHONPATH="")
    done = execute("build/bin/cufault", "report", "build/run.json", "-o", "-", env=env)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("<!DOCTYPE html>")


def test_without_a_gpu_it_adds_shipped_records_apart():
    save(samples.passing_run(environment=samples.environment(gpu=None)), "made.json")
    assert run_script(WRITE).returncode == 0
    page = parse(REPORT)
    assert texts(page, "h1 .badge") == ["! No GPU"]
    shipped = texts(page, ".verdicts.elsewhere code")
    assert shipped == ["run-gpu-all-detectors.json", "bench-gpu.json"]


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        (["--json", "my run.json"], ["my run.json"]),
        (["--json=out"], ["out/n1-gpu0.json", "out/n1-gpu1.json"]),
        (["--json", "all.json"], ["all-n1-gpu0.json", "all-n1-gpu1.json"]),
    ],
)
def test_it_renders_what_this_run_wrote_where_the_user_asked(arguments, written):
    Path("out").mkdir()
    for earlier in ("my run.json", "out/n2-gpu0.json", "all-n2-gpu0.json"):
        save(samples.mixed_run(), earlier)
    run_script("; ".join(f"cp made.json '{name}'" for name in written), *arguments)
    assert reported_files() == [Path(name).name for name in written]


def test_standard_output_carries_the_record_alone_if_asked():
    done = run_script("cat made.json", "--json", "-")
    assert json.loads(done.stdout) == samples.passing_run()
    assert reported_files() == ["piped-run.json"]
    assert not Path("build/run.json").exists()


def test_a_record_that_cannot_be_printed_is_exit_4():
    write_program("build/bin/cufault", "cat made.json")
    assert execute("sh", "-c", "scripts/run --json - >/dev/full").returncode == 4


def test_a_run_that_kept_the_earlier_record_is_reported_by_its_own():
    run_script(WRITE)
    save(samples.passing_run(environment=samples.environment(gpu=None)), "made.json")
    assert run_script("cp made.json build/run.untested.json; exit 3").returncode == 3
    assert reported_files()[0] == "run.untested.json"
    assert texts(parse(REPORT), "h1 .badge") == ["! No GPU"]


@pytest.mark.parametrize("arguments", [[], ["--json", "-"], ["--json", "made.json"]])
def test_a_refused_run_is_not_given_an_earlier_runs_report(arguments):
    REPORT.parent.mkdir()
    REPORT.write_text("earlier")
    shutil.copy("made.json", "build/run.json")
    done = run_script("exit 2", *arguments)
    assert (done.returncode, done.stdout, REPORT.exists()) == (2, "", False)
    assert "There is no report" in done.stderr


def test_help_is_only_help():
    done = run_script('echo "$@"', "--help")
    assert (done.stdout, done.stderr) == ("run --help\n", "")


def test_a_failure_to_report_is_said_and_does_not_change_the_result():
    done = run_script(WRITE, PIP="false")
    assert done.returncode == 0
    assert "The report could not be written" in done.stderr
    assert not Path("installed").exists()


def test_a_signal_reaches_cufault_and_what_it_wrote_is_reported():
    stop = f"trap 'sleep 0.2; {WRITE}; exit 143' TERM"
    write_program(
        "build/bin/cufault", f"{stop}; sleep 0.2; echo; for _ in {{1..99}}; do sleep 0.1; done"
    )
    with subprocess.Popen(["scripts/run"], stdout=subprocess.PIPE, env=environment()) as script:
        script.stdout.readline()
        script.send_signal(signal.SIGTERM)
    assert script.returncode == 143
    assert reported_files() == ["run.json"]
