import json
import runpy
import shutil
import sys

import msgspec
import pytest
from programs import SOURCE, execute

GENERATOR = "scripts/generate_types.py"
DOCUMENTS = "reports/cufault_report/documents"


def test_the_types_are_up_to_date():
    done = execute(sys.executable, SOURCE / GENERATOR, "--check")
    assert done.returncode == 0, done.stderr


def test_a_new_member_makes_the_types_stale_until_they_are_generated(tmp_path):
    for folder in ("docs/schemas", "scripts", DOCUMENTS):
        shutil.copytree(SOURCE / folder, tmp_path / folder)
    path = tmp_path / "docs/schemas/cufault-diff.schema.json"
    schema = json.loads(path.read_text())
    schema["$defs"]["side"]["properties"]["from"] = {"enum": ["file", "pipe"]}
    path.write_text(json.dumps(schema))

    stale = execute(sys.executable, tmp_path / GENERATOR, "--check")
    assert (stale.returncode, stale.stderr.split(":")[0]) == (1, f"{DOCUMENTS}/diff.py is stale")

    assert execute(sys.executable, tmp_path / GENERATOR).returncode == 0
    side = runpy.run_path(tmp_path / DOCUMENTS / "diff.py")["Side"]
    older = {"path": "run.json", "complete": True}
    assert msgspec.convert(older, side).from_ is None
    assert msgspec.convert(older | {"from": "a later value"}, side).from_ == "a later value"
    with pytest.raises(msgspec.ValidationError, match="missing required field `complete`"):
        msgspec.convert({"path": "run.json"}, side)
