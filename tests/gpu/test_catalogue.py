import pytest


@pytest.fixture(scope="module")
def serial(run_on_gpu):
    return run_on_gpu("-j1")


def observed(done):
    parts = ("error", "sticky")  # The point may move within a case's window.
    return {
        case: result["observed"] and [result["observed"][part] for part in parts]
        for case, result in done.results.items()
    }


def test_every_case_passes_one_at_a_time(serial):
    assert serial.exit_code == 0, serial.console
    assert serial.record["summary"]["passed"] >= 32


def test_eight_at_a_time_and_three_times_over_change_nothing(serial, run_on_gpu):
    parallel = run_on_gpu("-j8", "--repeat", 3)
    assert parallel.verdicts == serial.verdicts, parallel.console
    assert observed(parallel) == observed(serial)


def test_blocking_launches_move_kernel_faults_to_the_launch(serial, run_on_gpu):
    blocking = run_on_gpu("--detector", "blocking")
    assert blocking.verdicts == serial.verdicts, blocking.console
    assert serial.results["memory/null_write"]["observed"]["point"] == "sync"
    assert blocking.results["memory/null_write"]["observed"]["point"] == "launch"


def test_a_device_assert_is_taken_apart(serial):
    assertion = serial.results["labels/stray_label"]["observed"]["assertion"]
    assert assertion["file"] == "kernels/ops/device/labelled_rows.cuh"
    assert assertion["line"] > 0
    assert "is_class" in assertion["kernel"]
    assert (assertion["block"], assertion["thread"]) == ([3, 0, 0], [9, 0, 0])
    assert assertion["condition"] == "0 <= label < classes"


def test_soft_checks_report_every_label_fault_and_leave_the_context_alive(serial, run_on_gpu):
    soft = run_on_gpu("labels", "--detector", "soft", "--max-risk", "quiet")
    assert set(soft.verdicts.values()) == {"pass"}, soft.console
    for case, result in soft.results.items():
        asserted = serial.results[case]["observed"]["error"] == "cudaErrorAssert"
        assert bool(result["observed"]["check"]) == asserted
        assert result["observed"]["sticky"] is False
    assert soft.results["labels/stray_label"]["observed"]["check"] == {
        "claim": "0 <= label < classes",
        "position": 777,
        "value": "99",
        "count": 1,
    }


def test_a_device_can_be_chosen_by_index_or_uuid(serial, run_on_gpu):
    uuid = serial.record["environment"]["uuid"]
    for device in (0, uuid):
        done = run_on_gpu("launch/empty_grid", "--device", device)
        assert (done.exit_code, done.record["environment"]["uuid"]) == (0, uuid)
