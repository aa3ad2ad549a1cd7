import json
import sys

import pytest
from programs import SOURCE


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fake_suite(tmp_path):
    """Makes a fake suite that behaves as `cases` says: see support/fake_suite.py."""

    def make(cases, name="fake_suite", source="fake_suite.py", **script):
        program = tmp_path / name
        body = (SOURCE / "tests/support" / source).read_text()
        program.write_text(f"#!{sys.executable}\n{body}")
        program.chmod(0o755)
        (tmp_path / f"{name}.json").write_text(json.dumps({"cases": cases} | script))
        return program

    return make
