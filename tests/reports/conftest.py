from pathlib import Path

import pytest
from report_samples import save

from cufault_report.cli import main


@pytest.fixture
def render():
    """Renders documents, or the files that hold them, and gives the page's path."""

    def as_files(documents, stem):
        return [
            str(each if isinstance(each, Path) else save(each, f"{stem}{number}.json"))
            for number, each in enumerate(documents)
        ]

    def render_documents(*documents, elsewhere=(), options=()):
        apart = [f"--recorded-elsewhere={name}" for name in as_files(elsewhere, "elsewhere")]
        assert main([*as_files(documents, "record"), *apart, *options, "-o", "report.html"]) == 0
        return Path("report.html").resolve()

    return render_documents


@pytest.fixture
def error_message(capsys):
    """Runs a command that must exit with 2, and returns its one-line message."""

    def run_and_fail(*arguments, output="report.html"):
        assert main([*map(str, arguments), "-o", str(output)]) == 2
        assert not Path("report.html").exists()
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run_and_fail
