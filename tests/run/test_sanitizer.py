"""The `sanitizer` detector and the matrix, with a fake suite and compute-sanitizer."""

import json
import sys
from pathlib import Path

import pytest
from programs import CUFAULT, SOURCE, SUITES, environment, execute, run
from schemas import validate

CLEAN = "<ComputeSanitizerOutput/>"
BAD_WRITE = """<ComputeSanitizerOutput><record><kind>Precise</kind>
    <what><text>Invalid write &lt;b&gt;&#27;</text></what>
    <where><func>fill</func><path>fill.cu</path><line>7</line></where>
    </record></ComputeSanitizerOutput>"""
CASES = {"memory/null": "faults"}


@pytest.fixture
def machine(tmp_path):
    """Installs a compute-sanitizer with that script, and gives an environment that finds it."""

    def install(**script):
        program = tmp_path / "tools" / "compute-sanitizer"
        program.parent.mkdir()
        source = (SOURCE / "tests/support/fake_sanitizer.py").read_text()
        program.write_text(f"#!{sys.executable}\n{source}")
        program.chmod(0o755)
        program.with_suffix(".json").write_text(json.dumps(script))
        scratch = tmp_path / "100% scratch"
        scratch.mkdir()
        return environment(CUDA_VISIBLE_DEVICES="0", PATH=str(program.parent), TMPDIR=str(scratch))

    return install


def sanitize(suite, env):
    done = run("--suite", suite, "--detector", "sanitizer", env=env)
    validate(done.record)
    return done


def test_a_finding_is_read_from_the_report_which_is_then_removed(fake_suite, machine):
    env = machine(fault=BAD_WRITE, control=CLEAN)
    done = sanitize(fake_suite(CASES), env)
    result = done.results["memory/null"]
    assert (done.exit_code, result["observed"]["finding"]) == (0, "invalid_access")
    assert result["attempts"][0]["fault"]["report"] == {
        "finding": "invalid_access",
        "text": "Invalid write <b>\\x1b",
        "kernel": "fill",
        "file": "fill.cu",
        "line": 7,
    }
    assert done.record["environment"]["compute_sanitizer"] == "2099.1.0.0"
    assert list(Path(env["TMPDIR"]).iterdir()) == []


def test_a_tool_that_stops_finding_the_fault_fails_the_case(fake_suite, machine):
    done = sanitize(fake_suite(CASES), machine(fault=CLEAN, control=CLEAN))
    assert (done.exit_code, done.verdicts) == (1, {"memory/null": "missed"})
    (child,) = [line for line in done.console.splitlines() if line.startswith("    child")]
    assert "--tool=memcheck" in child
    assert "--save" not in child


def test_a_finding_in_the_control_is_shown_with_its_line(fake_suite, machine):
    done = sanitize(fake_suite(CASES), machine(fault=BAD_WRITE, control=BAD_WRITE))
    assert done.verdicts == {"memory/null": "control_failed"}
    assert "in fill at fill.cu:7" in done.console
    assert "\x1b" not in done.console


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ({}, "it wrote none"),
        ({"control": BAD_WRITE[:60]}, "at byte"),
        ({"control": CLEAN + " " * 2**24}, "larger than the limit of 16 MiB"),
    ],
    ids=["absent", "cut short", "huge"],
)
def test_a_report_that_cannot_be_read_is_never_a_clean_one(fake_suite, machine, script, cause):
    done = sanitize(fake_suite(CASES), machine(fault=BAD_WRITE, **script))
    assert (done.exit_code, done.verdicts) == (4, {"memory/null": "harness_error"})
    assert cause in done.console


def test_without_the_program_each_case_is_skipped_with_the_reason(fake_suite, tmp_path):
    env = environment(CUDA_VISIBLE_DEVICES="0", PATH="", CUDA_HOME=str(tmp_path))
    done = sanitize(fake_suite(CASES), env)
    assert (done.exit_code, done.verdicts) == (3, {"memory/null": "skip"})
    assert "compute-sanitizer is not installed" in done.console


def test_one_that_refuses_the_gpu_stops_the_run_before_any_case(fake_suite, machine):
    env = machine(refuses=True)
    done = run("--suite", fake_suite(CASES), "--detector", "plain,sanitizer", env=env)
    assert (done.exit_code, done.record["results"]) == (4, [])
    assert "Device not supported" in done.console


def test_the_variable_chooses_the_program_and_must_name_one(fake_suite, machine):
    suite = fake_suite(CASES)
    env = machine(fault=BAD_WRITE, control=CLEAN)
    chosen = f"{env['PATH']}/compute-sanitizer"
    assert sanitize(suite, env | {"PATH": "", "CUFAULT_COMPUTE_SANITIZER": chosen}).exit_code == 0
    wrong = env | {"CUFAULT_COMPUTE_SANITIZER": chosen + ".json"}
    done = execute(CUFAULT, "run", "--suite", suite, "--detector", "sanitizer", env=wrong)
    assert done.returncode == 2
    assert "is not a program" in done.stderr


def test_a_suite_by_itself_says_who_can_run_the_sanitizer():
    done = execute(SUITES / "host_cases", "--detector", "sanitizer")
    assert done.returncode == 2
    assert "cufault run --suite" in done.stderr


def test_several_detectors_end_in_the_matrix_and_one_does_not(fake_suite, machine):
    suite = fake_suite(CASES | {"labels/stray": "faults"})
    env = machine(fault=BAD_WRITE, control=CLEAN)
    done = run("--suite", suite, "--detector", "all", env=env)
    lines = done.console.splitlines()
    heading = next(index for index, line in enumerate(lines) if line.startswith("family"))
    rows = [line.split()[:-1] for line in lines[heading : heading + 19]]
    assert rows[0] == [
        "family",
        "detector",
        "ran",
        "caught",
        "init",
        "call",
        "launch",
        "sync",
        "tool",
    ]
    assert rows[1] == ["labels", "plain", "1", "1", ".", ".", ".", "1", "."]
    assert rows[17] == ["sanitizer", "2", "2", ".", ".", ".", ".", "2"]
    assert "which the fence needs" in done.console
    assert [row["caught_at"]["tool"] for row in done.record["matrix"][-2:]] == [2, 0]
    assert "caught" not in run("--suite", suite, env=env).console
