"""cufault audit, on wheels, archives, and packages with a variant for each CUDA."""

import gzip
import shutil
import tarfile
import zipfile
from pathlib import Path

import audits
import pytest
from audits import BUILT, write_ptx
from programs import without_gpu
from schemas import validate


def audit(*paths):
    done = audits.audit(*paths, "--gpu", "80", env=without_gpu())
    validate(done.record)
    return done


def write_zip(path, members):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("pkg/__init__.py", "")
        archive.writestr("pkg/data.gz", b"\x1f\x8b is damaged, and no code")
        for name, program in members.items():
            archive.write(BUILT / program, name)
    return path


def write_tree(members):
    for name, program in members.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILT / program, name)


@pytest.mark.parametrize("name", ["a-1-cp312-cp312-linux_x86_64.whl", "a-1-py3-none-any.whl"])
def test_a_wheel_that_cannot_run_fails_also_in_a_folder(name):
    wheel = write_zip(f"dist/{name}", {"pkg/größe.so": "sm_90", "pkg/fine.so": "sm_80"})
    for path in (wheel, "dist"):
        done = audit(path, BUILT / "sm_80")
        assert (done.exit_code, done.record["files"]) == (1, 5)
        assert f"no       {wheel}/pkg/größe.so\n" in done.console
        assert done.runs == {"größe.so": "no", "fine.so": "native", "sm_80": "native"}


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz", "w:bz2"])
def test_an_archive_is_known_by_its_contents_and_may_hold_a_wheel(mode):
    with tarfile.open("download", mode) as archive:
        archive.add(write_zip("a.whl", {"ops.so": "sm_90"}))
        archive.add(write_ptx("8.0", "sm_75"), "kernel.ptx")
    assert audit("download").runs == {"ops.so": "no", "kernel.ptx": "jit"}


def test_a_compressed_binary_is_read_but_a_folders_data_is_not():
    write_zip("top/data.npz", {"ops.so": "sm_90"})
    Path("top/ops.so.1.gz").write_bytes(gzip.compress((BUILT / "sm_80").read_bytes()))
    assert audit("top").runs == {"ops.so.1.gz": "native"}


def test_a_truncated_wheel_is_no_pass():
    whole = Path(write_zip("a.whl", {"a.so": "sm_80", "b.so": "sm_90"})).read_bytes()
    Path("a.whl").write_bytes(whole[: len(whole) * 3 // 4])
    done = audit(".")
    assert (done.exit_code, done.runs) == (2, {"a.so": "native"})
    assert [each["path"] for each in done.record["unread"]] == ["./a.whl/b.so"]


@pytest.mark.parametrize(
    ("runs", "other"),
    [
        ("pkg/cu12/ops.so", "pkg/cu13/ops.so"),
        ("pkg/libops_cuda124.so", "pkg/libops_cuda130.so"),
        ("lib/cuda_v12/ops.so", "lib/cuda_v13/ops.so"),
        ("pkg_cu12/cuda12.8/ops.so", "pkg_cu13/cuda13.0/ops.so"),
    ],
)
def test_a_package_needs_only_one_of_its_variants(runs, other):
    members = {runs: "sm_80", other: "sm_90"}
    done = audit(write_zip("a.whl", members))
    assert done.exit_code == 0
    assert [each["alternative"] for each in done.record["binaries"]] == [None, f"a.whl/{runs}"]
    assert f"variant  a.whl/{other}\n" in done.console
    assert "0 will not run, 1 variant for another CUDA" in done.console
    write_tree(members)
    assert audit(".").exit_code == 0
    assert audit(runs, other).exit_code == 1
    assert audit(write_zip("b.whl", {runs: "sm_90", other: "sm_90"})).exit_code == 1


def test_two_installations_are_no_variants_of_each_other():
    write_zip("dist/a-1+cu124-py3-none-any.whl", {"ops.so": "sm_80"})
    write_zip("dist/a-1+cu130-py3-none-any.whl", {"ops.so": "sm_90"})
    write_tree({"envs/cu12/site-packages/a.so": "sm_80", "envs/cu13/site-packages/a.so": "sm_90"})
    assert (audit("dist").exit_code, audit("envs").exit_code) == (1, 1)
