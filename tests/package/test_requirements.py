"""A machine that cannot build cufault is told what it lacks."""

import re
import shutil
from pathlib import Path

import pytest
from building import cached, toolkit_settings
from programs import SOURCE, environment, execute


def refusal(*settings, **variables):
    done = execute(
        "cmake", "-GNinja", SOURCE, "-B", "build", *settings, env=environment(**variables)
    )
    assert done.returncode == 1
    return " ".join(done.stderr.split())


@pytest.mark.parametrize("variable", ["CXX", "CUDAHOSTCXX"])
def test_an_old_gcc(variable):
    old = Path("g++").absolute()
    old.write_text(
        f"""#!/bin/sh
        [ "$1" != -dM ] || exec echo '#define __GNUC__ 8'
        exec {cached("CMAKE_CXX_COMPILER")} "$@"
        """
    )
    old.chmod(0o755)
    message = refusal(*toolkit_settings(), **{variable: str(old)})
    assert f"needs GCC 11 or later, and {old} is GCC 8. Set {variable} " in message


def test_no_nvcc():
    # Every search for a program then looks under an empty folder.
    hidden = (f"-DCMAKE_FIND_ROOT_PATH={Path.cwd()}", "-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY")
    ninja = f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"
    assert "needs the nvcc of CUDA 12 or 13" in refusal(*hidden, ninja, CUDACXX="")


def test_no_cxx_compiler():
    message = refusal(*toolkit_settings(), CXX="absent-g++")
    assert "there is no absent-g++" in message
    assert "apt-get install g++" in message


def test_all_missing_libraries_are_named_at_once():
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"
    message = refusal(*toolkit_settings(), hidden, PKG_CONFIG_LIBDIR="/absent", PKG_CONFIG_PATH="")
    assert "apt-get install libcli11-dev libpugixml-dev libre2-dev zlib1g-dev libdw-dev" in message


def test_a_bare_machine_needs_one_round_of_packages_and_the_scripts_install_them_all():
    folder = Path(cached("CUFAULT_LIBRARY_archive")).parent
    hidden = f"-DCMAKE_IGNORE_PATH={folder};{str(folder).removeprefix('/usr')}"
    message = refusal(*toolkit_settings(), hidden, PKG_CONFIG_LIBDIR="/absent", PKG_CONFIG_PATH="")
    named = set(re.findall(r"\S+-dev\b", message))
    assert named >= {"libarchive-dev", "libbz2-dev", "liblzma-dev", "libzstd-dev", "nettle-dev"}
    assert named <= set((SOURCE / "scripts/setup.sh").read_text().split())
