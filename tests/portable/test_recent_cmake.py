"""On a machine without CMake, pip fetches a far newer one than any other test builds with."""

import json
import sys
from pathlib import Path

import pytest
from building import cached, succeed
from programs import SOURCE


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cmake")
    succeed(sys.executable, "-m", "pip", "install", "--target", folder, "cmake==4.5.2")
    nvcc = f"-DCMAKE_CUDA_COMPILER={cached('CMAKE_CUDA_COMPILER')}"

    def compile_commands(source, build):
        succeed(folder / "cmake/data/bin/cmake", "-GNinja", source, "-B", build, nvcc,
                "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")  # fmt: skip
        commands = json.loads((build / "compile_commands.json").read_text())
        return {Path(each["file"]): each["command"] for each in commands}

    return compile_commands


def test_every_cuda_file_is_still_compiled_alone(configure, tmp_path):
    files = configure(SOURCE, tmp_path / "build")
    assert SOURCE / "kernels/ops/batch_norm.cu" in files
    assert {file.suffix for file in files if file.parent.name == "Unity"} == {".cxx"}


@pytest.mark.parametrize(("languages", "name"), [("CXX", "main.cpp"), ("CXX CUDA", "main.cu")])
def test_a_parent_project_gets_cpp20_with_or_without_cuda(configure, tmp_path, languages, name):
    (tmp_path / name).write_text("int main() {}")
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(user {languages})
        set(CUFAULT_BUILD_RECOVERY ON)
        add_subdirectory("{SOURCE}" cufault)
        add_executable(user {name})
        target_link_libraries(user PRIVATE cufault::recovery)
        """
    )
    assert "++20" in configure(tmp_path, tmp_path / "build")[tmp_path / name]
