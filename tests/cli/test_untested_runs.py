"""A run that tested nothing neither replaces earlier results nor lets them pass for its own."""

import json
import shutil
import signal
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import junitparser
import pytest
from driver_programs import STEPS, with_driver
from processes import wait_until
from programs import CUFAULT, execute, without_gpu
from records import ask, save

GPU = without_gpu(CUDA_VISIBLE_DEVICES="0", CUFAULT_NODE="n1")
NO_GPU = without_gpu(CUFAULT_NODE="n1")
TIME = "%Y-%m-%dT%H:%M:%SZ"
RECORD, UNTESTED = Path("records/run.json"), Path("records/run.untested.json")


@pytest.fixture
def run_again(fake_suite):
    """Leaves a good record and JUnit file, and gives a function that runs with the same outputs."""
    suite = fake_suite({"a": "faults"})
    RECORD.parent.mkdir()

    def run(*flags, env=GPU):
        outputs = ("--json", RECORD, "--junit", "junit.xml")
        return execute(CUFAULT, "run", "--suite", suite, *outputs, *flags, env=env)

    assert run().returncode == 0
    shutil.copy(RECORD, "baseline.json")
    return run


def is_kept():
    return RECORD.read_bytes() == Path("baseline.json").read_bytes()


def junit_errors(path="junit.xml"):
    return junitparser.JUnitXml.fromfile(path).errors


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        pytest.param([], NO_GPU, id="no GPU"),
        pytest.param(["--allow-no-gpu"], NO_GPU, id="no GPU, allowed"),
        pytest.param(["--max-risk", "quiet"], GPU, id="all skipped"),
        pytest.param(["no_such_case"], GPU, id="never started"),
    ],
)
def test_the_baseline_is_kept_and_no_reader_takes_it_for_new(run_again, flags, env):
    done = run_again(*flags, env=env)
    assert (done.returncode, is_kept(), junit_errors()) == (3, True, 1)
    assert str(UNTESTED) in done.stderr
    assert execute(CUFAULT, "diff", "baseline.json", RECORD).returncode != 0
    assert ask("fleet", RECORD).exit_code == ask("fleet", RECORD.parent).exit_code == 1

    earlier = json.loads(RECORD.read_text())
    later = datetime.strptime(earlier["started"], TIME) + timedelta(seconds=1)
    save("later.json", earlier | {"started": later.strftime(TIME)})
    assert ask("diff", RECORD, "later.json").exit_code == 0
    assert ask("fleet", "later.json", "--baseline", RECORD.parent).exit_code == 0

    assert (run_again().returncode, UNTESTED.exists(), junit_errors()) == (0, False, 0)
    assert ask("fleet", RECORD.parent).exit_code == 0


def test_a_halt_before_any_result_keeps_the_baseline(run_again, fake_suite):
    fake_suite({"a": "faults"}, gpu={"error": 803})
    assert (run_again().returncode, is_kept()) == (4, True)
    assert json.loads(UNTESTED.read_text())["complete"] is False


def test_an_interrupt_before_any_result_keeps_the_baseline(run_again, fake_suite):
    suite, log = fake_suite({"a": "hangs"}), Path("fake_suite.log")
    log.write_text("")
    with subprocess.Popen([CUFAULT, "run", "--suite", suite, "--json", RECORD], env=GPU) as cufault:
        wait_until(lambda: "fault" in log.read_text(), "the case starts")
        cufault.send_signal(signal.SIGTERM)
    assert (cufault.returncode, is_kept(), UNTESTED.exists()) == (143, True, True)


def test_a_failing_run_replaces_the_record(run_again, fake_suite):
    fake_suite({"a": "differs"})
    run_again("--strict")
    assert json.loads(RECORD.read_text())["summary"]["failed"] == 1


def test_bad_usage_changes_nothing(run_again):
    assert run_again("--suite", "/bin/true").returncode == 2
    assert (is_kept(), UNTESTED.exists(), junit_errors()) == (True, False, 0)


def test_a_baseline_without_a_summary_is_kept(run_again):
    save(RECORD, json.loads(RECORD.read_text()) | {"summary": None})
    run_again(env=NO_GPU)
    assert json.loads(RECORD.read_text())["environment"]["gpu"] == "Fake"


def test_a_record_without_results_is_replaced(run_again):
    RECORD.unlink()
    for _ in range(2):
        run_again(env=NO_GPU)
    assert list(RECORD.parent.iterdir()) == [RECORD]


def test_a_gpu_that_has_vanished_does_not_stay_green(fake_suite):
    command = [CUFAULT, "run", "--suite", fake_suite({"a": "faults"}), "--device", "all"]
    for visible in ("0,1", "0"):
        execute(*command, "--junit", ".", env=GPU | {"CUDA_VISIBLE_DEVICES": visible})
    assert [junit_errors(f"junit-n1-gpu{gpu}.xml") for gpu in (0, 1)] == [0, 1]


def test_bench_keeps_its_baseline(fake_suite):
    suite = fake_suite({"copy": {"off": [9, 9]}}, source="fake_benchmarks.py")
    command = [CUFAULT, "bench", "--suite", suite, "--allow-no-gpu", "--json", "bench.json"]
    assert execute(*command).returncode == 0
    baseline = Path("bench.json").read_bytes()
    fake_suite({"copy": {"off": [9, 9]}}, source="fake_benchmarks.py", gpu={"error": 100})
    assert execute(*command).returncode == 3
    assert Path("bench.json").read_bytes() == baseline
    assert json.loads(Path("bench.untested.json").read_text())["summary"]["measured"] == 0


def test_sweep_keeps_its_baseline():
    def sweep(call):
        command = [CUFAULT, "sweep", "--json", "sweep.json", "--calls", call, "--"]
        return execute(*command, STEPS, "alloc=8", "free", env=with_driver())

    sweep("alloc")
    baseline = Path("sweep.json").read_bytes()
    assert json.loads(baseline)["sites"]
    assert sweep("peer").returncode == 3
    assert Path("sweep.json").read_bytes() == baseline
    assert Path("sweep.untested.json").exists()
