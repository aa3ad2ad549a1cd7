"""What `inject`, `sweep` and `fence` share, against the fake driver."""

import json
from pathlib import Path

import pytest
import schemas
from driver_programs import STEPS, cufault, recorded
from programs import CUFAULT

each_command = pytest.mark.parametrize(
    "command", [("inject", "alloc"), ("sweep",), ("fence",)], ids=lambda words: words[0]
)


@each_command
@pytest.mark.parametrize(
    ("words", "why"),
    [
        ([], "needs -- and then the program"),
        (["--"], "needs -- and then the program"),
        ([STEPS], "needs -- and then the program"),
        (["--", "./absent"], "does not exist"),
        (["--", "absent"], "on PATH"),
        (["--", "./notes"], "is not a program"),
        (["--json", "absent/record.json", "--", STEPS, "hang"], "absent/record.json"),
        (["--json", "notes", "--", STEPS, "notes"], "would be overwritten"),
    ],
)
def test_a_missing_program_or_an_unwritable_record_is_refused(command, words, why):
    Path("notes").write_text("kept")
    done = cufault(*command, *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert why in done.stderr
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("notes", "kept")]


@each_command
def test_json_on_standard_output_is_all_that_is_there(command):
    done = cufault(*command, "--json", "-", "--", STEPS, "alloc=8", "free")
    record = json.loads(done.stdout)
    schemas.validate(record)
    assert record["summary"]["exit_code"] == done.returncode
    assert "alloc " in done.stderr


@each_command
def test_a_full_disk_is_not_a_success(command):
    done = cufault(*command, "--json", "/dev/full", "--", STEPS, "alloc=8", "free")
    assert done.returncode == 4
    assert "/dev/full" in done.stderr


@each_command
def test_without_a_driver_nothing_is_tested(command, tmp_path):
    Path("libcuda.so.1").touch()  # The loader stops at it, even where there is a real one.
    done = cufault(*command, "--", STEPS, "sync", LD_LIBRARY_PATH=str(tmp_path))
    assert (done.returncode, done.stdout) == (3, "")
    assert "no NVIDIA driver" in done.stderr


@each_command
@pytest.mark.parametrize(
    ("variables", "code", "why"),
    [
        ({"FAKE_DEVICES": "0"}, 3, "no device"),
        ({"FAKE_INIT_ERROR": "803"}, 4, "cudaErrorSystemDriverMismatch"),
    ],
)
def test_a_driver_that_does_not_start_is_blamed_and_not_the_program(command, variables, code, why):
    done = recorded(command[0], command[1:], [STEPS, "alloc=8", "exit=1"], **variables)
    assert done.exit_code == code
    assert why in done.reason


@each_command
def test_no_scratch_files_are_left(command, tmp_path):
    done = cufault(*command, "--", STEPS, "alloc=8", TMPDIR=str(tmp_path))
    assert done.returncode in (0, 1), done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_scratch_folder_that_the_loader_cannot_take_is_refused(tmp_path):
    Path("a b").mkdir()
    done = cufault("inject", "alloc", "--", STEPS, "alloc=8", TMPDIR=str(tmp_path / "a b"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "TMPDIR" in done.stderr


def test_one_run_inside_another_is_refused():
    done = recorded("inject", ["alloc"], [CUFAULT, "fence", "--", STEPS, "alloc=8"])
    assert (done.record["program"]["status"], done.lines) == (2, [])
    assert "already runs under" in done.errors
