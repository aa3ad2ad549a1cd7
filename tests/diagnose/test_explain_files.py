"""Compressed logs, archives and folders."""

import bz2
import gzip
import lzma
import shutil
import struct
import sys
import tarfile
import zipfile

import pytest
from explaining import CUBLAS, ILLEGAL, assert_line, explain, findings, only
from real_logs import names_of


def zstd(data):
    """One frame with one stored block."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + struct.pack("<I", len(data) << 3 | 1)[:3] + data


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_compressed_log_is_read_from_a_file_or_a_pipe(compress, encoding, tmp_path):
    packed = compress(f"step 1\n{ILLEGAL}".encode(encoding))
    (tmp_path / "log.1").write_bytes(packed)
    for finding in (only(packed), only(b"", tmp_path / "log.1")):
        assert (finding["code"], finding["first"]["line"]) == (700, 2)


@pytest.fixture
def job(tmp_path):
    """A job's folder, with two logs among files that only mention errors."""
    folder = tmp_path / "job"
    (folder / "node1").mkdir(parents=True)
    (folder / "node1/rank1.log.gz").write_bytes(gzip.compress(assert_line().encode()))
    (folder / "stderr").write_bytes(b"\0" * 5000 + CUBLAS.encode())
    (folder / "train.py").write_text('if "CUDA out of memory" in str(error):\n')
    (folder / "solver").write_bytes(b"\x7fELF\0" + ILLEGAL.encode())
    (folder / "weights.bin").write_bytes(bytes(range(256)) * 8 + ILLEGAL.encode())
    explain("700", "--json", folder / "found.json")
    return folder


@pytest.mark.parametrize("form", ["folder", "gztar", "xztar", "tar", "zip"])
def test_a_folder_or_an_archive_stands_for_its_logs(form, job):
    path = job if form == "folder" else shutil.make_archive(str(job), form, job)
    found = findings(b"", path)
    assert names_of(found) == ["cudaErrorAssert", "CUBLAS_STATUS_EXECUTION_FAILED"]
    assert found[0]["first"]["log"] == f"{path}/node1/rank1.log.gz"


def test_a_file_that_is_named_is_read_whatever_its_name(job):
    assert only(b"", job / "train.py")["code"] == 2


def test_a_core_dump_is_refused_with_the_way_to_read_it():
    done = explain(sys.executable)
    assert done.returncode == 2
    assert "target cudacore" in done.stderr


def test_an_archive_without_a_log_is_not_called_healthy(tmp_path):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("train.py", ILLEGAL)
    done = explain(tmp_path / "code.zip")
    assert (done.returncode, "no log in it" in done.stderr) == (2, True)


def test_a_truncated_log_is_not_called_healthy(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"step\n" * 100 + ILLEGAL.encode())[:-20])
    done = explain("cut.gz", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cut.gz: " in done.stderr


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path):
    member = tarfile.TarInfo("huge.log")
    member.size = 2**32
    with gzip.open(tmp_path / "logs.tgz", "wb") as archive:
        archive.write(member.tobuf() + bytes(2**20))
    done = explain(tmp_path / "logs.tgz")
    assert (done.returncode, "past the limit" in done.stderr) == (2, True)
