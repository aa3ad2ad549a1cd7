"""On a machine without CMake, pip fetches a far newer one than any other test builds with."""

import json
import sys
from pathlib import Path

from building import cached, succeed
from programs import SOURCE


def test_every_cuda_file_is_still_compiled_alone(tmp_path):
    succeed(sys.executable, "-m", "pip", "install", "--target", tmp_path, "cmake==4.5.2")
    build = tmp_path / "build"
    nvcc = f"-DCMAKE_CUDA_COMPILER={cached('CMAKE_CUDA_COMPILER')}"
    cmake = tmp_path / "cmake/data/bin/cmake"
    succeed(cmake, "-GNinja", SOURCE, "-B", build, nvcc, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")

    commands = json.loads((build / "compile_commands.json").read_text())
    files = [Path(command["file"]) for command in commands]
    assert SOURCE / "kernels/ops/batch_norm.cu" in files
    assert {file.suffix for file in files if file.parent.name == "Unity"} == {".cxx"}
