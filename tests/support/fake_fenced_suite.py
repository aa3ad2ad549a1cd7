"""A suite whose cases are steps of driver_steps, so that fence and shake have memory to watch.

Its script is in the file of its own name plus ".json".
"""

import json
import os
import subprocess
import sys
from pathlib import Path

script = json.loads(Path(sys.argv[0] + ".json").read_text())
request = sys.argv[2]


def send(kind, **fields):
    line = "\t".join([kind, *(f"{key}={value}" for key, value in fields.items())])
    os.write(int(os.environ["CUFAULT_CHANNEL"]), line.encode() + b"\n")


def try_case(case):
    mistake = case["mistake"]
    Path(f"{sys.argv[0]}.{request}").write_text(json.dumps(dict(os.environ)))
    steps = ["alloc=4000", mistake if request == "fault" else "poke=0", "sync"]
    steps = case[request].split() if request in case else steps
    error = int(subprocess.check_output([script["program"], *steps]).split()[-1])
    send("step", point="sync", name="sync", state="failed" if error else "ok", error=error)
    needs_evidence = mistake.startswith(("poke", "silent")) and "finding" not in case["expected"]
    if request == "fault" and needs_evidence and not error:
        send("step", point="none", name="the neighbour changed", state="failed")
    send("finished", sticky=int(error != 0))


send("hello", protocol=1)
if request == "list":
    for name, case in script["cases"].items():
        variables = {key: value for key, value in case.items() if key.endswith("environment")}
        send("case", name=name, file="fake_suite.cu", line=1, **variables)
        send("expect", detector="plain", point="none")
        send("expect", detector=script.get("detector", "fence"), **case["expected"])
    send("listed")
elif request in ("probe", "health"):
    gpu = {"device_count": 1, "name": "Fake", "capability": 90, "memory": 2**36}
    send("gpu", runtime_version=13000, driver_version=13000, libcuda=script["libcuda"], **gpu)
else:
    try_case(script["cases"][sys.argv[3]])
