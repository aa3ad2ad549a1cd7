"""Runs clang-tidy for scripts/lint.

Most of clang-tidy's time on a small file goes to parsing headers. So the files that are compiled
together are joined into one, and the diagnostics are mapped back to the originals. They are joined
as text and not by #include, because many checks, and the static analyser, skip included files.
"""

import argparse
import bisect
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("CUFAULT_BUILD", ROOT / "build"))
SCRATCH = BUILD / "lint"
TOOLKIT = Path(os.environ["CUDACXX"]).resolve().parents[1]
INCLUDE = re.compile(r'#include ([<"])([^>"]+)[>"]')


@dataclass(frozen=True)
class Unit:
    """Files that can be parsed as one, and the compiler's flags for them."""

    name: str
    flags: tuple[str, ...]


def compiled_units() -> dict[Path, Unit]:
    """The unit of each .cpp file that the build compiles."""
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        # Clang cannot read GCC's precompiled headers.
        words = shlex.split(re.sub(r" -include \S+/cmake_pch\.hxx", "", entry["command"]))
        # Clang's -Wshadow would see each file's private names from the files that follow it.
        flags = (*words[1 : words.index("-o")], "-Wno-unknown-warning-option", "-Wno-shadow")
        if file.parent.name == "Unity":  # CMake's unity file, which only includes the others.
            for _, member in INCLUDE.findall(file.read_text()):
                units[Path(member).resolve()] = Unit(str(file), flags)
        elif file.suffix == ".cpp":
            units[file] = Unit(str(file), flags)
    return units


def project_flags() -> tuple[str, ...]:
    """For the files that the build has no Clang flags for: .cu files and the examples."""
    folders = [*ROOT.glob("kernels/*/include"), *ROOT.glob("harness/**/include"), ROOT / "tests"]
    return (
        "-std=c++20",
        f"-isystem{TOOLKIT}/include",
        f"-isystem{TOOLKIT}/include/cccl",  # Where CUDA 13 keeps CUB.
        "-DCUFAULT_IMAGE=oldest_ptx",
        "-DCUFAULT_NEWEST_GPU=120",
        *(f"-I{folder}" for folder in folders),
    )


def cuda_flags() -> tuple[str, ...]:
    # Clang includes this header of cuRAND's unasked, and not every toolkit has cuRAND.
    (SCRATCH / "curand_mtgp32_kernel.h").touch()
    # Clang has no declaration of this intrinsic.
    (SCRATCH / "intrinsics.h").write_text("template <class T> __device__ void __stcs(T*, T);\n")
    return (
        *project_flags(),
        *("-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90", "-Wno-unknown-cuda-version"),
        *(f"--cuda-path={TOOLKIT}", f"-isystem{SCRATCH}", "-include", "intrinsics.h"),
    )


def holds_only_cases(file: Path) -> bool:
    """Whether the file is part of the catalogue, and defines nothing for other files."""
    return (
        file.is_relative_to(ROOT / "faults")
        and "CUFAULT_CASE(" in file.read_text()
        and not file.with_suffix(".hpp").exists()
    )


def group(files: list[Path], *, apart: bool) -> dict[Unit, list[Path]]:
    compiled, plain, cuda = compiled_units(), project_flags(), cuda_flags()
    groups = defaultdict(list)
    for file in files:
        unit = compiled.get(file) or Unit(str(file), cuda if file.suffix == ".cu" else plain)
        if apart:
            unit = Unit(str(file), unit.flags)
        elif holds_only_cases(file):
            unit = Unit(f"cases{file.suffix}", unit.flags)
        groups[unit].append(file)
    return groups


def join(files: list[Path]) -> tuple[str, list[int]]:
    """The files as one text, and the number of lines before each."""
    lines: list[str] = []
    starts = []
    included: set[str] = set()
    for index, file in enumerate(files):
        starts.append(len(lines))
        text = file.read_text()
        if holds_only_cases(file):  # The catalogue is no unity build, so its names may clash.
            text = re.sub(r"(?m)namespace cufault::faults(?= \{$|$)", rf"\g<0>::file{index}", text)
        own = set()
        for line in text.splitlines():
            if not (match := INCLUDE.match(line)):
                lines.append(line)
                continue
            beside = (file.parent / match[2]).resolve()
            directive = f'#include "{beside}"' if match[1] == '"' and beside.exists() else match[0]
            lines.append("" if directive in included else directive + line[match.end() :])
            own.add(directive)
        included |= own
    return "\n".join(lines) + "\n", starts


def tidy(number: int, unit: Unit, files: list[Path], options: list[str]) -> bool:
    """Prints what clang-tidy finds in the files, and returns whether they are clean."""
    source, starts = files[0], [0]
    if len(files) > 1:
        source = SCRATCH / f"joined{number}{source.suffix}"
        text, starts = join(files)
        source.write_text(text)

    def original(match: re.Match[str]) -> str:
        line = int(match[1])
        index = bisect.bisect_left(starts, line) - 1
        return f"{files[index]}:{line - starts[index]}"

    done = subprocess.run(
        [
            "clang-tidy",
            "--quiet",
            f"--config-file={ROOT}/.clang-tidy",
            source,
            "--",
            *unit.flags,
            *options,
        ],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(re.sub(rf"{re.escape(str(source))}:(\d+)", original, done.stdout), end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="each file apart, at full depth")
    parser.add_argument("files", nargs="*", type=Path)
    arguments = parser.parse_args()
    SCRATCH.mkdir(exist_ok=True)

    files = [file.resolve() for file in arguments.files if file.suffix in {".cpp", ".cu"}]
    # At its full depth the static analyser takes two thirds of the time.
    limit = [] if arguments.full else ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=10000"]
    groups = sorted(group(files, apart=arguments.full).items(), key=lambda each: -len(each[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [pool.submit(tidy, number, *each, limit) for number, each in enumerate(groups)]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
