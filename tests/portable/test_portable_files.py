"""What the binaries of the wheel and the tarball ask of a node."""

import re
import tarfile
import zipfile
from pathlib import Path

import pytest
from programs import BUILD, SOURCE, execute, without_gpu

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")
BENCHMARKS = ("benchmarks", "platform", "libcufault_benchmarks.so", "libbenchmark.so.1")
CXX_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")


@pytest.fixture(scope="module", params=["wheel", "tarball"])
def prefix(request, wheel, tmp_path_factory):
    if request.param == "tarball":
        return request.getfixturevalue("old_system") / "cufault"
    folder = tmp_path_factory.mktemp("unzipped")
    zipfile.ZipFile(wheel).extractall(folder)
    return folder / "cufault"


@pytest.fixture(scope="module")
def binaries(prefix):
    """What readelf says of each."""
    files = (path for path in prefix.rglob("*") if path.is_file())
    found = {
        path: execute("readelf", "--dynamic", "--version-info", path, env=without_gpu(LC_ALL="C"))
        for path in files
        if path.read_bytes().startswith(b"\x7fELF")
    }
    assert {"cufault", "shim.so", "catalogue", *BENCHMARKS} <= {path.name for path in found}
    return {path.relative_to(prefix): done.stdout for path, done in found.items()}


def test_no_symbol_is_newer_than_glibc_2_28(binaries):
    versions = {
        (path, int(minor))
        for path, text in binaries.items()
        for minor in re.findall(r"\bGLIBC_2\.(\d+)", text)
    }
    assert versions
    assert [(path, minor) for path, minor in versions if minor > 28] == []


def test_they_need_no_library_of_the_node_but_glibc(binaries):
    brought = {path.name for path in binaries}
    for path, text in binaries.items():
        needed = {name for name in re.findall(r"NEEDED.*\[(.*)\]", text) if not GLIBC.match(name)}
        if path.name in BENCHMARKS + CXX_RUNTIME:
            assert needed <= brought, path
        else:
            assert needed == ({"libcufault-driver.so"} if path.name == "shim.so" else set()), path


def test_no_run_path_names_a_folder_of_the_build_machine(binaries):
    lists = [each for text in binaries.values() for each in re.findall(r"PATH\).*\[(.*)\]", text)]
    assert lists
    assert [each for each in ":".join(lists).split(":") if not each.startswith("$ORIGIN")] == []


def test_the_notices_are_those_that_the_docs_list(prefix):
    listed = re.findall(r"`([\w-]+\.txt)`", (SOURCE / "docs/start/installing.md").read_text())
    folder = prefix / "share/doc/cufault/licences"
    assert {path.name for path in folder.iterdir()} == set(listed)
    assert "Apache License" in (folder / "libbenchmark-dev.txt").read_text()


def test_the_wheel_has_all_of_the_tarball(wheel):
    (tarball,) = BUILD.glob("cufault-*.tar.gz")
    with tarfile.open(tarball) as archive:
        files = {
            Path("cufault", *Path(each.name).parts[1:]) for each in archive if not each.isdir()
        }
    lacking = files - set(map(Path, zipfile.ZipFile(wheel).namelist()))
    assert [path for path in lacking if "share/cufault/reports" not in str(path)] == []
