"""`cufault report` finds the Python package, which tests/reports tests."""

import shutil
import sys
from pathlib import Path

from programs import CUFAULT, SOURCE, execute, without_gpu
from records import run_record, save


def report(*arguments, **variables):
    # A copy, since scripts/run may have given the build's own program a report command.
    Path("bin").mkdir(exist_ok=True)
    return execute(shutil.copy(CUFAULT, "bin"), "report", *arguments, env=without_gpu(**variables))


def test_the_package_is_found_without_its_command_and_gets_every_argument():
    python = {"PATH": str(Path(sys.executable).parent), "PYTHONPATH": str(SOURCE / "reports")}
    Path("runpy.py").write_text("raise SystemExit('imported from the current folder')")
    for name in ("-here.json", "there.json"):
        save(name, run_record())
    flags = ("--title", "-a title", "--recorded-elsewhere", "there.json", "-o", "-")
    done = report(*flags, "--", "-here.json", **python)
    assert done.returncode == 0, done.stderr
    assert all(text in done.stdout for text in ("-a title", "-here.json", "there.json"))
    assert report("absent.json", "-o", "a.html", **python).returncode == 2


def test_without_the_package_or_python_it_says_how_to_install_it(tmp_path):
    for _ in ("no python", "a python without the package"):
        done = report("run.json", "-o", "a.html", PATH=str(tmp_path))
        assert done.returncode == 2
        assert "pip install" in done.stderr
        Path("python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
        Path("python3").chmod(0o755)
