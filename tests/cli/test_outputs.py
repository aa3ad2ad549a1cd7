"""An output replaces only its own format, and a failed write is never a success."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from driver_programs import STEPS, with_driver
from programs import CUFAULT, SOURCE, SUITES, execute, install_with, without_gpu
from records import run_record, save

HOST_CASES = ("--suite", SUITES / "host_cases")
PROGRAM = ("--", STEPS, "alloc=8", "free")
RUN = ("run", *HOST_CASES, "pass/status", "--allow-no-gpu")
ARGUMENTS = {
    "audit": ["--gpu", "80", "labels.csv"],
    "bench": ["--suite", "./benchmarks"],
    "diff": ["record.json", "record.json"],
    "doctor": [],
    "explain": ["700"],
    "fence": PROGRAM,
    "fleet": ["record.json"],
    "fuzz": [],
    "inject": ["alloc", *PROGRAM],
    "labels": ["--classes", "2", "labels.csv"],
    "list": HOST_CASES,
    "run": RUN[1:],
    "shake": PROGRAM,
    "show": ["pass/status", *HOST_CASES],
    "sweep": ["--calls", "alloc", *PROGRAM],
    "trace": PROGRAM,
}
OUTPUTS = [(name, "--json") for name in ARGUMENTS]
OUTPUTS += [(name, "--junit") for name, words in ARGUMENTS.items() if STEPS in words]
OUTPUTS += [("run", "--junit"), ("diff", "--markdown")]
OUTPUTS += [("bench", "--google-json"), ("bench", "--google-medians")]


@pytest.fixture(autouse=True)
def _inputs(fake_suite):
    save("record.json", run_record())
    Path("labels.csv").write_text("0\n1\n")
    fake_suite({"copy": {"off": [9, 9]}}, name="benchmarks", source="fake_benchmarks.py")


def command(name, *flags, redirect=""):
    program = install_with(SUITES / "host_cases") if name == "fuzz" else CUFAULT
    words = [program, name, *flags, *ARGUMENTS[name]]
    variables = with_driver() if STEPS in words else without_gpu()
    return execute("sh", "-c", f'exec "$@" {redirect}', "sh", *words, env=variables)


def test_the_table_has_every_output_of_every_command():
    def completions(*words):
        return execute(CUFAULT, "__complete", *words).stdout

    found = [
        (name, flag)
        for name in re.findall(r"(?m)^(\w+)\t", completions(""))
        for flag in re.findall(r"(?m)^(--\S+)\tWrite ", completions(name, "--"))
    ]
    assert sorted(found) == sorted(OUTPUTS)


@pytest.mark.parametrize(("name", "flag"), OUTPUTS)
def test_an_output_replaces_an_empty_file_or_its_own_and_nothing_else(name, flag):
    output = Path("output")
    output.write_text("image,label\ncat.png,3\n")
    refused = command(name, flag, output)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert f"{flag} is not a switch" in refused.stderr
    assert output.read_text() == "image,label\ncat.png,3\n"

    output.write_text("")
    first = command(name, flag, output)
    assert output.read_text(), first.stderr
    os.link(output, "first")
    assert command(name, flag, output).returncode == first.returncode
    assert not output.samefile("first")


@pytest.mark.parametrize(
    ("writer", "other"),
    [
        (("run", "--json"), ("fleet", "--json")),
        (("run", "--json"), ("run", "--junit")),
        (("run", "--junit"), ("sweep", "--junit")),
        (("sweep", "--junit"), ("run", "--junit")),
    ],
)
def test_another_commands_output_is_not_replaced(writer, other):
    command(*writer, "output")
    written = Path("output").read_bytes()
    assert command(*other, "output").returncode == 2
    assert Path("output").read_bytes() == written


@pytest.mark.parametrize(
    ("name", "flag", "old"),
    [
        ("run", "--junit", '<testsuites name="pytest"><testsuite name="a"/></testsuites>'),
        ("run", "--junit", '<testsuites name="cufault"><testsuite name="mine"/></testsuites>'),
        ("run", "--json", '{"format": "cufault-run"}\n{"format": "cufault-run"}\n'),
        ("run", "--json", '{"runs": {"format": "cufault-run"}}'),
        ("run", "--json", '["format", "cufault-run"]'),
        ("run", "--json", "[" * 100_000),
        ("run", "--json", "\n"),
        ("diff", "--markdown", "## Notes\n\nMine.\n"),
    ],
    ids=lambda value: value[:40],
)
def test_a_file_that_only_resembles_the_format_is_not_replaced(name, flag, old):
    Path("output").write_text(old)
    assert command(name, flag, "output").returncode == 2
    assert Path("output").read_text() == old


@pytest.mark.parametrize(
    ("name", "flag", "stored"),
    [
        ("fleet", "--json", "fleet.json"),
        ("show", "--json", "list.json"),
        ("run", "--junit", "run.xml"),
        ("sweep", "--junit", "sweep.xml"),
        ("diff", "--markdown", "diff.txt"),
    ],
)
def test_an_output_of_an_earlier_release_is_replaced(name, flag, stored):
    old = (SOURCE / "tests/stored" / stored).read_bytes()
    Path("output").write_bytes(old)
    command(name, flag, "output")
    assert Path("output").read_bytes() != old


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_output_that_was_saved_again_is_still_its_own(encoding):
    Path("output").write_text('{"cases": [], "format": "cufault-list"}\r\n', encoding=encoding)
    assert command("list", "--json", "output").returncode == 0


def test_a_link_is_followed_both_to_check_and_to_write():
    Path("to_labels").symlink_to("labels.csv")
    assert command("run", "--json", "to_labels").returncode == 2
    Path("link").symlink_to("new.json")
    assert "the same file" in command("run", "--json", "link", "--junit", "new.json").stderr
    for _ in ("the target is absent", "it exists"):
        assert command("run", "--json", "link").returncode == 0
        assert Path("link").is_symlink()
        assert json.loads(Path("new.json").read_text())["format"] == "cufault-run"


def test_every_gpus_file_is_checked_before_the_first_gpu_is_tested(fake_suite):
    suite = fake_suite({"a": "faults"})
    Path("run-n1-gpu1.json").write_text("mine")
    machine = without_gpu(CUDA_VISIBLE_DEVICES="0,1", CUFAULT_NODE="n1")
    done = execute(CUFAULT, "run", "--suite", suite, "--device", "all", "--json", ".", env=machine)
    assert (done.returncode, done.stdout) == (2, "")
    assert [path.read_text() for path in Path().glob("run-*")] == ["mine"]


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_result(fake_suite):
    suite = fake_suite({"a": "faults"})
    suite.write_text(suite.read_text() + 'Path("run.json").write_text("mine")\n')
    done = execute(CUFAULT, "run", "--suite", suite, "--json", "run.json")
    (spare,) = Path().glob("run.*.json")
    assert (done.returncode, Path("run.json").read_text()) == (4, "mine")
    assert spare.name in done.stderr
    assert json.loads(spare.read_text())["results"]


def test_a_full_disk_is_exit_4_and_the_other_file_is_still_written():
    done = command("run", "--json", "/dev/full", "--junit", "junit.xml")
    assert done.returncode == 4
    assert "cannot write '/dev/full': No space left" in done.stderr
    assert "No space left" in Path("junit.xml").read_text()


@pytest.mark.parametrize(
    ("path", "redirect"), [("/dev/stderr", "2>>log"), ("/dev/stdout", ">>log"), ("log", ">>log")]
)
def test_a_record_sent_to_an_open_log_does_not_replace_it(path, redirect):
    Path("log").write_text("before\n")
    command("run", "--json", path, redirect=redirect)
    assert json.loads(Path("log").read_text().removeprefix("before\n"))["format"] == "cufault-run"


# inject and fence leave standard output to the program.
@pytest.mark.parametrize("name", sorted(set(ARGUMENTS) - {"inject", "fence"}))
def test_a_full_standard_output_is_exit_4(name):
    done = command(name, redirect=">/dev/full")
    assert done.returncode == 4
    assert "cannot write standard output: No space left" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        [CUFAULT, "--version"],
        [CUFAULT, "run", "--help"],
        [CUFAULT, "completion", "bash"],
        [SUITES / "host_cases", "--list"],
        [SUITES / "host_cases", "pass/status", "--allow-no-gpu"],
    ],
)
def test_a_closed_standard_output_is_exit_4(words):
    done = execute("sh", "-c", '"$@" >&-', "sh", *words)
    assert done.returncode == 4
    assert "cannot write standard output: Bad file descriptor" in done.stderr


def test_a_closed_standard_output_does_not_cost_the_record():
    assert command("run", "--json", "run.json", redirect=">&-").returncode == 4
    assert json.loads(Path("run.json").read_text())["summary"]["passed"] == 1


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ([CUFAULT, *RUN], 0),
        ([CUFAULT, *RUN, "missed"], 1),
        ([CUFAULT, "labels", "--classes", "1", "labels.csv"], 1),
        ([SUITES / "host_cases", "missed", "--allow-no-gpu"], 1),
    ],
)
def test_a_reader_that_stops_early_does_not_change_the_verdict(words, code):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert subprocess.call(words, stdout=pipe, env=without_gpu()) == code


@pytest.mark.parametrize("script", ["run_time.py", "shim/cost.py", "drills/drill.py"])
def test_a_benchmark_script_does_not_replace_another_format(script):
    record = Path("record.json").read_bytes()
    done = execute(sys.executable, SOURCE / "bench" / script, "--json", "record.json")
    assert done.returncode == 2
    assert "would be overwritten" in done.stderr
    assert Path("record.json").read_bytes() == record


def test_a_benchmark_script_replaces_its_own_record_only_with_results():
    file = runpy.run_path(SOURCE / "bench/record_file.py")["record_file"]("cufault-drills")(
        "drills.json"
    )
    for number, tested in enumerate([True, True, False]):
        file.write({"run": number}, tested=tested)
    runs = {path.name: json.loads(path.read_text())["run"] for path in Path().glob("drills*.json")}
    assert (runs.pop("drills.json"), list(runs.values())) == (1, [2])
