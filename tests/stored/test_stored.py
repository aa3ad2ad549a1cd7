"""The files here were written by cufault 0.1.0, and must stay readable. Never edit one."""

import json
from pathlib import Path

import pytest
from programs import CUFAULT, execute
from schemas import validate

from cufault_report.cli import main as report

FOLDER = Path(__file__).parent
HAS_A_REPORT = {"cufault-diff", "cufault-fence", "cufault-fleet", "cufault-inject", "cufault-sweep"}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.name)
def test_a_stored_file_follows_todays_schema_and_opens(path):
    document = json.loads(path.read_text())
    validate(document)
    if document["format"] in HAS_A_REPORT:
        assert report([str(path), "-o", "report.html"]) == 0
    if document["format"] == "cufault-event":
        findings = json.loads(execute(CUFAULT, "explain", path, "--json", "-").stdout)["findings"]
        assert [each["error"] for each in findings] == [document["cuda"]["error"]]
