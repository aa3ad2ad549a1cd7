"""A fake compute-sanitizer: it runs the suite, and saves the report that a test gave it.

Its script is in the file of its own name plus ".json". A request without an entry gets no file.
"""

import json
import os
import sys
from pathlib import Path

script = json.loads(Path(sys.argv[0] + ".json").read_text())
if sys.argv[1] == "--version":
    print("Compute Sanitizer\nVersion 2099.1.0.0 (build 1)")
    sys.exit()

start = next(index for index, word in enumerate(sys.argv) if index and not word.startswith("--"))
options = dict(word.partition("=")[::2] for word in sys.argv[1:start])
command = sys.argv[start:]
if script.get("refuses"):
    print("Error: Device not supported.")
    sys.exit(255)
if command[2] in script:
    assert "--xml" in options
    assert "%" not in options["--save"].replace("%%", "")
    Path(options["--save"].replace("%%", "%")).write_text(script[command[2]])
os.execv(command[0], command)
