"""What a snapshot holds, read as its users would. snapshot_test.cpp tests its limits."""

import json
from pathlib import Path

import numpy as np
from programs import CUFAULT, SUITES, execute, without_gpu
from schemas import validate

OUT_OF_MEMORY = 2
ASSERT = 710


def snapshot_of(code, **nvml):
    env = without_gpu(LD_LIBRARY_PATH=str(SUITES / "nvml"), **nvml)
    done = execute("setarch", "-R", SUITES / "fake_worker", "--snapshot", "all", code, env=env)
    assert done.returncode == 1, done.stderr
    Path("events.jsonl").write_text(done.stdout)
    error, taken = map(json.loads, done.stdout.splitlines())
    folder = Path(taken["path"])
    summary = json.loads((folder / "snapshot.json").read_text())
    for document in (error, taken, summary):
        validate(document)
    assert summary["cuda"] == error["cuda"]
    assert summary["complete"]
    return folder, summary


def test_numpy_reads_each_buffer():
    folder, summary = snapshot_of(OUT_OF_MEMORY)
    arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    assert {name: (a.dtype.name, a.shape, a.tolist()) for name, a in arrays.items()} == {
        "matrix": ("float32", (2, 3), [[0.5, 1, 2], [3, 4, -5]]),
        "labels": ("int64", (2,), [-1, 2**40]),
        "mask": ("bool", (2,), [True, False]),
        "scalar": ("float16", (), 1),
        "empty": ("float32", (0, 3), []),
    }
    assert {each["name"]: each["bytes"] for each in summary["files"]} == {
        path.name: path.stat().st_size for path in folder.glob("*.npy")
    }


def test_it_has_the_readings_the_xids_and_the_ring():
    _, summary = snapshot_of(ASSERT, FAKE_XIDS="13 quiet 43")
    assert summary["gpu"] == {
        "pci": "0000:3B:00.0",
        "celsius": 61,
        "used_bytes": 300,
        "total_bytes": 1000,
        "busy_percent": None,
        "memory_busy_percent": None,
        "corrected_ecc_errors": 5,
        "uncorrected_ecc_errors": 1,
    }
    assert summary["xids"] == [13, 43]
    assert [each["name"] for each in summary["operations"]] == ['a "name"\n\ufffd']
    assert summary["files"] == []


def test_without_nvml_it_says_what_is_missing():
    _, summary = snapshot_of(OUT_OF_MEMORY, FAKE_NVML_ERROR="9")
    assert summary["xids"] is None
    assert {"gpu", "xids"} <= {each["part"] for each in summary["missing"]}
    assert len(summary["files"]) == 5


def test_explain_reads_the_log():
    snapshot_of(ASSERT)
    findings = json.loads(execute(CUFAULT, "explain", "events.jsonl", "--json", "-").stdout)
    assert [each["error"] for each in findings["findings"]] == ["cudaErrorAssert"]
