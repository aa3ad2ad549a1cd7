"""Saves labels, and runs `cufault labels` on them."""

import io
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from programs import CUFAULT, execute, without_gpu

DIGITS = list(range(10)) * 20


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asanyarray(array), version=version)
    return stream.getvalue()


def save(content, name="data"):
    """A list becomes one label a line, and an array a .npy file."""
    if isinstance(content, list):
        content = "".join(f"{label}\n" for label in content)
    if isinstance(content, np.ndarray):
        content = npy(content)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def folder(files, name="set"):
    for path, content in files.items():
        save(content, f"{name}/{path}")
    return name


def png(array, mode=None, **options):
    image = Image.fromarray(array)
    if mode == "P":
        image.putpalette([(37 * index) % 256 for index in range(3 << options.get("bits", 8))])
    stream = io.BytesIO()
    image.save(stream, "PNG", **options)
    return stream.getvalue()


def npz(*unnamed, **arrays):
    stream = io.BytesIO()
    np.savez_compressed(stream, *unnamed, **arrays)
    return stream.getvalue()


def boxes(*classes):
    return "".join(f"{each} 0.5 0.25 0.125 0.2\n" for each in classes)


def labels(*arguments, **options):
    # The tests' own Python has pyarrow, which the one on PATH may lack.
    options.setdefault("env", without_gpu(CUFAULT_PYTHON=sys.executable))
    return execute(CUFAULT, "labels", *arguments, **options)


def document(*arguments, **options):
    done = labels(*arguments, "--json", "-", **options)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert done.returncode == result["exit_code"]
    return result


def check(content, *flags, classes=10, name="data"):
    return document(save(content, name), "--classes", classes, *flags)["files"][0]


def error_for(content, *flags, name="data"):
    done = labels(save(content, name), "--classes", 10, *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"cufault: {name}: ")
    return done.stderr


def kinds(file):
    return [cause["kind"] for cause in file["causes"]]


def places(file):
    return [offence["line"] or offence["index"] for offence in file["offences"]]


def remedies(file):
    return " ".join(cause["remedy"] for cause in file["causes"])


def names(file):
    return {each["name"]: each["count"] for each in file["names"]["commonest"]}


def mask(*values, dtype="u1"):
    return np.resize(np.array(values, dtype), (3, 16, 16))
