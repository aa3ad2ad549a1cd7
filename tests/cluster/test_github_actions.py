"""The workflow's steps that run and compare, run here as a runner would run them."""

import shutil

import pytest
from programs import environment, execute
from records import accept


@pytest.fixture
def workflow(prefix, shell_blocks, tmp_path):
    """Commits a baseline. Returns a function that gives each step's exit code, and the summary."""
    run_step, compare_step, _report_step = shell_blocks("github-actions/cufault.yml")
    runner_temp, summary = tmp_path / "runner temp", tmp_path / "summary.md"
    summary.touch()
    env = environment(
        CUFAULT_PREFIX=str(prefix),
        BASELINE="baseline.json",
        ACCEPTED="accepted.json",
        RUNNER_TEMP=str(runner_temp),
        GITHUB_STEP_SUMMARY=str(summary),
        CUFAULT_NODE="n1",
        CUDA_VISIBLE_DEVICES="0",
    )
    baseline = execute(prefix / "bin/cufault", "run", "--json", "baseline.json", env=env)
    assert baseline.returncode == 0

    def run(**variables):
        shutil.rmtree(runner_temp, ignore_errors=True)
        runner_temp.mkdir()
        steps = [
            execute("bash", "-ec", step, env=env | variables) for step in (run_step, compare_step)
        ]
        return [step.returncode for step in steps], summary.read_text()

    return run


def test_an_unchanged_gpu_passes(workflow):
    exit_codes, summary = workflow()

    assert exit_codes == [0, 0]
    assert "same" in summary.lower()


def test_a_regression_fails_and_is_in_the_summary(workflow, nodes):
    nodes.script("n1", case="differs")
    exit_codes, summary = workflow()

    assert exit_codes == [0, 1]
    assert "quiet/varying" in summary


def test_a_failure_that_is_also_in_the_baseline_fails_until_it_is_accepted(workflow, nodes):
    nodes.script("n1", case="differs")
    workflow()
    shutil.copy("runner temp/cufault/run.json", "baseline.json")
    assert workflow()[0] == [0, 1]

    accept({"case": "quiet/varying", "kind": "failed"})
    assert workflow()[0] == [0, 0]


def test_a_vanished_gpu_fails(workflow):
    exit_codes, _ = workflow(CUDA_VISIBLE_DEVICES="")

    assert exit_codes[0] != 0
