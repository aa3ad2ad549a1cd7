"""`scripts/test --portable` runs these, on what scripts/package has left in CUFAULT_BUILD."""

import shutil
import sys
from pathlib import Path

import pytest
from building import succeed, toolkit_root
from programs import BUILD, SOURCE, unpack_tarball

TOOLCHAIN = SOURCE / "build/toolchain"


@pytest.fixture(scope="session")
def wheel():
    (path,) = BUILD.glob("cufault-*-py3-none-manylinux_2_28_*.whl")
    return path


@pytest.fixture(scope="session")
def venv(wheel, tmp_path_factory):
    """A new virtual environment with the wheel and its dependencies."""
    folder = tmp_path_factory.mktemp("wheel") / "any venv"
    succeed(sys.executable, "-m", "venv", folder)
    succeed(folder / "bin/python", "-m", "pip", "install", "--no-compile", wheel)
    return folder


@pytest.fixture(scope="session")
def fakes(tmp_path_factory):
    """The fake drivers and their users, built here so that they too need only glibc 2.28."""
    folder = tmp_path_factory.mktemp("fakes")
    (compiler,) = TOOLCHAIN.glob("bin/*-conda-linux-gnu-g++")
    includes = [toolkit_root() / "include", SOURCE / "tests", *SOURCE.glob("harness/**/include")]
    flags = ["-std=c++20", "-g1", "-fPIC", "-static-libstdc++", "-static-libgcc", "-pthread"]
    driver = ["-shared", "-Wl,-soname,libcuda.so.1,-Bsymbolic,--no-undefined"]

    def build(output, *inputs):
        (folder / output).parent.mkdir(exist_ok=True)
        folders = (f"-I{each}" for each in includes)
        succeed(compiler, *flags, *folders, *inputs, "-ldl", "-o", folder / output)

    tests = SOURCE / "tests"
    libraries = ("ptx", "execute", "model", "system", "errors", "base")
    archives = [BUILD / f"harness/{name}/libcufault_{name}.a" for name in libraries]
    build("jit/libcuda.so.1", *driver, tests / "support/fake_jit.cpp", *archives)
    build("driver/libcuda.so.1", *driver, *tests.glob("support/fake_driver*.cpp"))
    build("steps", *tests.glob("suites/*_steps.cpp"), folder / "driver/libcuda.so.1")
    build("libc_user", tests / "portable/libc_user.cpp", folder / "driver/libcuda.so.1")
    return folder


@pytest.fixture(scope="session")
def old_system(fakes, tmp_path_factory):
    """A root folder with glibc 2.28, the tarball and the fakes, and no other library or program."""
    root = tmp_path_factory.mktemp("root")
    (glibc,) = TOOLCHAIN.glob("*/sysroot/lib64")
    (root / "lib64").mkdir()
    for pattern in (
        "ld-*",
        "libc[.-]*",
        "libm[.-]*",
        "libdl[.-]*",
        "libpthread[.-]*",
        "librt[.-]*",
    ):
        for library in glibc.glob(pattern):
            shutil.copy(library, root / "lib64", follow_symlinks=False)
    assert (root / "lib64/libc.so.6").readlink() == Path("libc-2.28.so")
    for name in ("dev", "proc", "tmp"):
        (root / name).mkdir()
    shutil.copytree(fakes, root / "fakes")
    unpack_tarball(root / "cufault", BUILD)
    return root
