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
def refusal(capsys):
    """Runs a command that must be refused, and gives its one line."""

    def refuse(*arguments, output="report.html"):
        assert main([*map(str, arguments), "-o", str(output)]) == 2
        assert not Path("report.html").exists()
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return refuse
