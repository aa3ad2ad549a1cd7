"""Which files of a folder `fleet` judges."""

import gzip
import json
import lzma
import os
import tarfile
from pathlib import Path

import pytest
from programs import CUFAULT, execute
from records import ask, run_record, save, with_verdict


@pytest.fixture(autouse=True)
def _one_good_node(_own_folder):
    save("fleet/run-n1-gpu0.json", run_record(host="n1", uuid="GPU-1"))


def failing():
    return json.dumps(with_verdict(run_record(host="n2", uuid="GPU-2"), "missed")).encode()


def write(name, content):
    path = Path("fleet", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def problem_kinds():
    answer = ask("fleet", "fleet")
    parts = [part for node in answer["nodes"] for part in (node, *node["gpus"])]
    kinds = {problem["kind"] for part in parts for problem in part["problems"]}
    assert answer.exit_code == int(bool(kinds))
    return kinds


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("rack/2/run.json", bytes),
        ("run.json.gz", gzip.compress),
        ("members.json.gz", lambda text: gzip.compress(text[:99]) + gzip.compress(text[99:])),
        ("n2.gz", gzip.compress),
        ("n2.xz", lzma.compress),
        ("RUN.JSON", bytes),
        (".run.json", bytes),
        ("n2.txt", bytes),
    ],
)
def test_a_failing_record_is_found(name, encode):
    write(name, encode(failing()))
    assert problem_kinds() == {"failed", "odd"}


@pytest.mark.parametrize(
    ("name", "encode", "cause"),
    [
        ("run.json.xz", lambda text: lzma.compress(text)[:-20], "cannot be unpacked"),
        ("run.json.gz", lambda text: gzip.compress(text)[:-5], "truncated or damaged"),
        ("run.json.gz", lambda text: gzip.compress(text) + b"junk", "truncated or damaged"),
        ("run.json.gz", lambda _: gzip.compress(b" " * (1 << 20)) * 257, "the limit of 256 MiB"),
        ("deep/" * 17 + "run.json", bytes, "deeper than the limit of 16 folders"),
    ],
)
def test_what_may_be_a_record_and_cannot_be_read_is_not_ok(name, encode, cause):
    write(name, encode(failing()))
    assert problem_kinds() == {"unreadable"}
    assert cause in ask("fleet", "fleet").text


def test_an_archive_or_a_pipe_is_not_ok():
    with tarfile.open("fleet/rack.tar.gz", "w:gz") as archive:
        archive.add("fleet/run-n1-gpu0.json")
    os.mkfifo("fleet/pipe.json")
    assert ask("fleet", "fleet")["summary"]["bad_nodes"] == 2


def test_a_broken_link_may_be_a_folder_of_records_and_is_not_ok():
    Path("fleet/rack2").symlink_to("../not_mounted")
    assert problem_kinds() == {"unreadable"}


def test_logs_hidden_folders_and_link_loops_are_ignored():
    write("logs/n1.log", b"3 passed")
    write("logs/n1.log.gz", gzip.compress(b"3 passed"))
    write("._run-n1-gpu0.json", b"\0\5")
    write(".snapshot/run.json", failing())
    Path("fleet/logs/up").symlink_to("..")
    assert problem_kinds() == set()


def test_a_record_that_a_cluster_script_left_unfinished_is_incomplete():
    save("fleet/unfinished/n2/run-n2-gpu0.json", run_record(host="n2", uuid="GPU-2"))
    assert problem_kinds() == {"incomplete"}


def test_diff_reads_a_gzipped_record():
    done = execute(
        CUFAULT, "diff", "fleet/run-n1-gpu0.json", write("a.gz", gzip.compress(failing()))
    )
    assert done.stdout.startswith("regressed: 1 regression (3 cases compared)")
