"""cufault::recovery against real errors. The ladder meets them in the drills."""

import json
import struct
from pathlib import Path

import pytest
from programs import SUITES, environment, execute


def play(scene, **variables):
    done = execute(SUITES / "monitored", scene, "snapshots", env=environment(**variables))
    error, taken = map(json.loads, done.stdout.splitlines())
    assert taken["kind"] == "snapshot", taken
    folder = Path(taken["path"])
    return (
        done.returncode,
        error["cuda"],
        folder,
        json.loads((folder / "snapshot.json").read_text()),
    )


def reasons(summary):
    return {each["part"]: each["reason"] for each in summary["missing"]}


def test_a_fault_names_its_operation_from_another_stream():
    status, error, _, summary = play("null_write")
    assert (status, error["error"], error["class"]) == (1, "cudaErrorIllegalAddress", "sticky")
    assert (error["operation"], error["device"]) == ("bystander", 0)
    (culprit,) = error["in_flight"]
    assert culprit["name"] == "culprit"
    assert culprit["stream"] != error["stream"]
    assert [each["in_flight"] for each in summary["operations"]] == [False, True]
    assert 31 in summary["xids"]
    assert "cannot be read" in reasons(summary)["values.npy"]


def test_the_sync_level_moves_a_fault_to_its_own_operation():
    _, error, _, _ = play("null_write", CUFAULT_CHECK_LEVEL="sync")
    assert (error["error"], error["operation"]) == ("cudaErrorIllegalAddress", "culprit")


def test_a_refused_launch_leaves_the_buffers_and_the_drivers_reason():
    _, error, folder, summary = play("refused_launch")
    assert (error["class"], error["operation"]) == ("mistake", "too wide")
    assert struct.unpack("<6i", (folder / "values.npy").read_bytes()[-24:]) == (1, 2, 3, 4, 5, 6)
    if "driver_log" in reasons(summary):
        pytest.skip("this driver keeps no log")
    assert "2048" in "".join(summary["driver_log"])


def test_the_readings_are_those_of_nvidia_smi():
    status, error, _, summary = play("refused_allocation")
    assert (status, error["class"]) == (0, "transient")
    gpu = summary["gpu"]
    query = "--query-gpu=temperature.gpu,memory.total,ecc.errors.uncorrected.volatile.total"
    asked = execute("nvidia-smi", "-i", gpu["pci"], query, "--format=csv,noheader,nounits")
    celsius, mebibytes, uncorrected = asked.stdout.strip().split(", ")
    assert abs(gpu["celsius"] - int(celsius)) <= 10
    assert 0 < gpu["used_bytes"] < gpu["total_bytes"] == int(mebibytes) << 20
    assert 0 <= gpu["busy_percent"] <= 100
    assert gpu["uncorrected_ecc_errors"] == (int(uncorrected) if uncorrected.isdigit() else None)


def test_neither_the_sync_level_nor_a_snapshot_breaks_a_capture():
    status, _, _, summary = play("capture", CUFAULT_CHECK_LEVEL="sync")
    assert status == 0
    assert reasons(summary)["values.npy"] == "its stream is being captured"
