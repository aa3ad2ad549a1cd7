"""cufault audit, on programs that nvcc built, with the real cuobjdump."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import audits
import pytest
from audits import BUILT, cuobjdump, extract, write_ptx
from programs import CUFAULT, execute, without_gpu
from schemas import validate

NO_IMAGE = "cudaErrorNoKernelImageForDevice"
FATBIN_MAGIC = bytes.fromhex("50ed55ba01001000")


def audit(*arguments, **variables):
    done = audits.audit(*arguments, env=without_gpu(**variables))
    validate(done.record)
    assert done.record["exit_code"] == done.exit_code
    return done


def errors(binary):
    return [problem["code"] for problem in binary["problems"]]


@pytest.fixture(scope="module")
def cuda_major():
    """Of the runtime that the programs were linked with, by the name that the loader seeks."""
    library = (BUILT / "libaudit_shared.so").read_bytes()
    return int(re.search(rb"libcudart\.so\.(\d+)", library)[1])


PROGRAMS = ["sm_80", "sm_90", "sm_90a", "compute_80", "compute_90a", "separable"]


@pytest.mark.parametrize(
    ("gpu", "expected"),
    [
        ("T4", "no no no no no no"),
        ("sm_80", "native no no jit no native"),
        ("8.9", "native no no jit no native"),
        ("Jetson AGX Orin", "no no no jit no jit"),
        ("90", "no native native jit jit jit"),
        ("NVIDIA B200", "no no no jit no jit"),
    ],
)
def test_each_target_reaches_the_gpus_that_nvidia_says(gpu, expected):
    done = audit(*(BUILT / name for name in PROGRAMS), "--gpu", gpu)
    assert done.runs == dict(zip(PROGRAMS, expected.split(), strict=True))
    assert done.exit_code == 1
    for name, binary in zip(PROGRAMS, done.record["binaries"], strict=True):
        assert not binary["partial"]
        assert all(problem["kernels"] == [f"store_{name}"] for problem in binary["problems"])


@pytest.mark.parametrize(("gpu", "runs"), [("100", "native"), ("103", "native"), ("120", "no")])
def test_a_family_target_stays_in_its_family(gpu, runs):
    if not (BUILT / "family_100").exists():
        pytest.skip("this toolkit has no family targets")
    binary = audit(BUILT / "family_100", "--gpu", gpu).binary
    assert (binary["runs"], binary["images"]) == (runs, ["sm_100f", "compute_100f"])


def test_the_images_are_those_that_cuobjdump_lists():
    for name in ["partial", "sm_90a", "compute_90a", "libaudit_archive.a", "libaudit_shared.so"]:
        listing = execute(cuobjdump(), BUILT / name).stdout
        listed = re.findall(r"Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)", listing)
        expected = {{"elf": "sm_", "ptx": "compute_"}[kind] + number for kind, number in listed}
        assert set(audit(BUILT / name, "--gpu", "90").binary["images"]) == expected


def test_a_missing_image_gives_the_error_the_kernel_and_the_remedy():
    done = audit(BUILT / "sm_80", "--gpu", "sm_90")
    assert (done.exit_code, done.binary["error"]) == (1, NO_IMAGE)
    assert done.binary["cmake_cuda_architectures"] == "80-real;90"
    for text in [NO_IMAGE, "store_sm_80", "'-DCMAKE_CUDA_ARCHITECTURES=80-real;90'", "run arch"]:
        assert text in done.console


def test_jit_passes_and_says_how_to_avoid_it():
    done = audit(BUILT / "compute_80", "--gpu", "sm_89")
    assert (done.exit_code, done.binary["error"]) == (0, None)
    assert done.binary["cmake_cuda_architectures"] == "80-virtual;89"
    assert audit(BUILT / "separable", "--gpu", "90").binary["cmake_cuda_architectures"] == "80;90"


def test_the_linkers_empty_fatbin_counts_neither_way():
    assert "sm_75" in execute(cuobjdump(), BUILT / "sm_90").stdout
    assert audit(BUILT / "sm_90", "--gpu", "90").binary["fatbins"] == {
        "native": 1,
        "jit": 0,
        "no": 0,
    }
    assert audit(BUILT / "sm_90", "--gpu", "75").binary["fatbins"] == {
        "native": 0,
        "jit": 0,
        "no": 1,
    }


@pytest.mark.parametrize(
    ("name", "sources"), [("partial", []), ("libaudit_archive.a", ["store.cu.o"])]
)
def test_a_partial_library_names_what_lacks_an_image(name, sources):
    done = audit(BUILT / name, "--gpu", "90")
    (problem,) = done.binary["problems"]
    assert (done.exit_code, done.binary["runs"], done.binary["partial"]) == (1, "no", True)
    assert (problem["kernels"], problem["sources"]) == (["store_sm_80"], sources)
    assert "partial" in done.console
    assert "1 of 2 fatbins has only sm_80" in done.console


def test_partial_passes_on_request_or_for_a_library_of_nvidias():
    shutil.copy(BUILT / "partial", "libcublasLt.so.13")
    for arguments in [(BUILT / "partial", "--allow-partial"), ("libcublasLt.so.13",)]:
        done = audit(*arguments, "--gpu", "90")
        assert (done.exit_code, done.binary["runs"], done.binary["partial"]) == (0, "native", True)
        assert audit(*arguments, "--gpu", "75").exit_code == 1


@pytest.mark.parametrize("name", ["sm_80", "compute_80", "libaudit_shared.so"])
def test_a_runtime_needs_a_driver_of_its_major_version(name, cuda_major):
    done = audit(BUILT / name, "--gpu", "80", "--driver", f"{cuda_major - 1}.8")
    assert (done.binary["cuda_major"], done.exit_code) == (cuda_major, 1)
    assert done.binary["error"] == "cudaErrorInsufficientDriver"
    assert errors(done.binary) == ([35] if name == "sm_80" else [35, 222])


def test_a_cubin_runs_on_any_driver_of_its_major_version(cuda_major):
    assert audit(BUILT / "sm_80", "--gpu", "80", "--driver", f"{cuda_major}.0").exit_code == 0


def test_ptx_needs_a_driver_as_new_as_its_version():
    ptx = write_ptx("8.4", "sm_80")
    done = audit(ptx, "--gpu", "89", "--driver", "535.104.05")
    assert (done.binary["error"], errors(done.binary)) == ("cudaErrorUnsupportedPtxVersion", [222])
    assert "driver 550 or later" in done.console
    assert audit(ptx, "--gpu", "89", "--driver", "550").binary["runs"] == "jit"


@pytest.mark.parametrize(
    ("variable", "expected"),
    [("CUDA_DISABLE_PTX_JIT", [[], [223], []]), ("CUDA_FORCE_PTX_JIT", [[209], [], []])],
)
def test_the_jit_variables_are_respected(variable, expected):
    programs = [BUILT / name for name in ["sm_80", "compute_80", "separable"]]
    done = audit(*programs, "--gpu", "80", **{variable: "1"})
    assert [errors(binary) for binary in done.record["binaries"]] == expected
    assert f"under {variable}=1" in done.console


def first_fatbin(name):
    program = (BUILT / name).read_bytes()
    start = program.index(FATBIN_MAGIC)
    size = 16 + int.from_bytes(program[start + 8 : start + 16], "little")
    return program[start : start + size]


def test_bare_images_are_read():
    Path("bare.fatbin").write_bytes(first_fatbin("sm_80"))
    files = ["bare.fatbin", extract("sm_90a", "cubin"), extract("compute_90a", "ptx")]

    on_ada = audit(*files, "--gpu", "89").record["binaries"]
    assert [errors(binary) for binary in on_ada] == [[], [209], [218]]
    assert on_ada[1]["problems"][0]["kernels"] == ["store_sm_90a"]
    assert on_ada[2]["problems"][0]["kernels"] == ["store_compute_90a"]
    assert list(audit(*files, "--gpu", "90").runs.values()) == ["no", "native", "jit"]


def test_a_kernel_too_long_to_demangle_is_still_named():
    ptx = write_ptx("8.0", "sm_90")
    ptx.write_text(ptx.read_text().replace("store", f"_ZN7cutlass4gemmI{'i' * 3000}EEvv"))
    assert audit(ptx, "--gpu", "80").binary["problems"][0]["kernels"] == ["gemm"]


def test_a_folder_gives_each_binary_once_and_nothing_else():
    Path("top/deep").mkdir(parents=True)
    shutil.copy(BUILT / "sm_80", "top/deep/solver")
    shutil.copy(shutil.which("ls"), "top/ls")
    Path("top/notes.txt").write_text("sm_90")
    Path("top/empty").touch()
    Path("top/alias").symlink_to("deep/solver")
    Path("top/deep/up").symlink_to("..")
    Path("top/itself").symlink_to("itself")
    Path("top/dangling").symlink_to("absent")
    os.mkfifo("top/pipe")
    done = audit("top", "top/deep", "--gpu", "80")
    assert (done.exit_code, done.binary["path"]) == (0, "top/deep/solver")
    assert (done.record["skipped"], done.record["unread"]) == ([], [])


def test_no_device_code_is_no_pass():
    with zipfile.ZipFile("some.whl", "w") as wheel:
        wheel.writestr("a", "b")
    Path("empty").touch()
    done = audit(shutil.which("ls"), "some.whl", "empty", "--gpu", "80")
    assert (done.exit_code, done.record["binaries"]) == (3, [])
    assert len(done.record["skipped"]) == 3
    assert "no device code" in done.record["skipped"][0]["reason"]
    assert "no device code" in done.record["skipped"][1]["reason"]
    assert audit("empty", BUILT / "sm_80", "--gpu", "80").exit_code == 0


def test_a_damaged_file_is_bad_input_and_the_others_are_still_judged():
    program = (BUILT / "sm_80").read_bytes()
    Path("short").write_bytes(program[: len(program) // 2])
    Path("no_magic").write_bytes(program.replace(FATBIN_MAGIC, b"damaged!"))
    Path("short.cubin").write_bytes(extract("sm_80", "cubin").read_bytes()[:200])
    done = audit("short", "no_magic", "short.cubin", BUILT / "sm_80", "--gpu", "80")
    assert (done.exit_code, done.runs) == (2, {"sm_80": "native"})
    assert [each["path"] for each in done.record["unread"]] == ["short", "no_magic", "short.cubin"]
    assert "truncated" in done.console


def archive_of(*members, flags="rcs"):
    assert execute("ar", flags, "made.a", *members).returncode == 0
    return Path("made.a")


def test_an_archive_names_a_member_with_a_long_name():
    name = "a_name_that_does_not_fit_in_the_header.o"
    Path("odd.txt").write_text("odd")
    shutil.copy(BUILT / "sm_80", name)
    (problem,) = audit(archive_of("odd.txt", name), "--gpu", "90").binary["problems"]
    assert problem["sources"] == [name]


def test_a_damaged_archive_is_never_taken_for_a_shorter_one():
    Path("notes.txt").write_text("No code here.\n")
    whole = archive_of(BUILT / "sm_80", "notes.txt").read_bytes()
    last_header = whole.rindex(b"notes.txt/")
    damaged = {f"cut_{size}": whole[:size] for size in (20, 100, 5000, last_header + 30, -4)}
    damaged["bad_header"] = whole[: last_header + 58] + b"??" + whole[last_header + 60 :]
    for name, contents in damaged.items():
        Path(name).write_bytes(contents)
    done = audit(*damaged, "--gpu", "80")
    assert (done.exit_code, done.runs) == (2, {})
    assert [each["reason"] for each in done.record["unread"]] == [
        *["the archive is truncated"] * 5,
        "a member's header is damaged",
    ]


def without_sections(name):
    program = (BUILT / name).read_bytes()
    return program[:40] + bytes(8) + program[48:]


def as_lto_ir(contents):
    """Changes the kind of each fatbin's first entry."""
    return re.sub(b"(?s)(" + re.escape(FATBIN_MAGIC) + b".{8}).", b"\\1\x08", contents)


@pytest.mark.parametrize("named", [True, False])
def test_a_file_whose_code_cannot_be_checked_is_no_pass(named):
    program = (BUILT / "sm_90").read_bytes()
    Path("no_sections").write_bytes(without_sections("sm_90"))
    Path("elf32").write_bytes(program[:4] + b"\1" + program[5:])
    Path("lto.fatbin").write_bytes(as_lto_ir(first_fatbin("sm_90")))
    archive_of(BUILT / "sm_90", flags="rcsT")
    for index, unchecked in enumerate(sorted(Path().iterdir())):
        folder = Path(str(index))
        folder.mkdir()
        path = shutil.copy(unchecked, folder)
        done = audit(path if named else folder, BUILT / "sm_80", "--gpu", "80")
        assert (done.exit_code, done.runs) == (3, {"sm_80": "native"}), unchecked
        assert [each["path"] for each in done.record["skipped"]] == [path]
        assert "not checked" in done.console


def test_an_archive_with_a_member_that_cannot_be_checked_is_no_pass():
    Path("unchecked.o").write_bytes(without_sections("sm_90"))
    Path("lto.o").write_bytes(as_lto_ir((BUILT / "sm_90").read_bytes()))
    for member in ("unchecked.o", "lto.o"):
        Path("made.a").unlink(missing_ok=True)
        done = audit(archive_of(BUILT / "sm_80", member, flags="rcS"), "--gpu", "80")
        assert (done.exit_code, done.binary["runs"]) == (3, "native")
        assert done.record["skipped"][0]["reason"].startswith(f"in {member}, ")


def test_another_format_counts_as_unchecked_unless_it_is_in_a_folder():
    Path("top").mkdir()
    Path("top/solver.dll").write_bytes(b"MZ" + first_fatbin("sm_90"))
    with zipfile.ZipFile("windows.whl", "w") as wheel:
        wheel.write("top/solver.dll")
    for path, exit_code in [("top", 0), ("top/solver.dll", 3), ("windows.whl", 3)]:
        assert audit(path, BUILT / "sm_80", "--gpu", "80").exit_code == exit_code


def as_cuda_12(contents):
    """Gives each fatbin's first entry the older version of the cubin format."""
    return re.sub(b"(?s)(" + re.escape(FATBIN_MAGIC) + b".{32})\x08", b"\\1\x07", contents)


def test_old_code_that_cuobjdump_refuses_is_judged_by_its_headers():
    refusing = ("--cuobjdump", shutil.which("false"))
    Path("old").write_bytes(as_cuda_12((BUILT / "sm_80").read_bytes()))
    assert audit("old", "--gpu", "80", "--driver", "535", *refusing).binary["runs"] == "native"
    assert audit("old", "--gpu", "90", *refusing).binary["error"] == NO_IMAGE
    assert audit("old", "--gpu", "80", "--driver", "470", *refusing).exit_code in (1, 2)


def test_an_old_cubin_that_cuobjdump_refuses_is_judged_by_its_header():
    cubin = bytearray(extract("sm_80", "cubin").read_bytes())
    cubin[8], cubin[20:24], cubin[48:52] = 7, b"\x78\0\0\0", b"\x5a\x0d\x5a\0"
    Path("old.cubin").write_bytes(cubin)
    Path("short.cubin").write_bytes(cubin[:200])
    done = audit("old.cubin", "short.cubin", "--gpu", "90", "--cuobjdump", shutil.which("false"))
    assert (done.binary["images"], done.binary["cuda_major"]) == (["sm_90a"], 12)
    assert [each["path"] for each in done.record["unread"]] == ["short.cubin"]


def test_zstd_needs_driver_550():
    fatbin = bytearray(as_cuda_12(first_fatbin("sm_80")))
    fatbin[16 + 41] |= 0x80
    Path("zstd.fatbin").write_bytes(fatbin)
    arguments = ("zstd.fatbin", "--gpu", "A100", "--cuobjdump", shutil.which("false"), "--driver")
    assert audit(*arguments, "550").exit_code == 0
    done = audit(*arguments, "535")
    assert (done.exit_code, errors(done.binary)) == (1, [200])
    assert done.binary["remedies"] == [
        "use driver 550 or later, or build with CUDA 12 and without --compress-mode"
    ]


def test_code_of_an_unknown_toolkit_does_not_pass_the_check_of_the_driver():
    older = Path("older").absolute()
    older.write_text(f'#!/bin/sh\n"{cuobjdump()}" "$@" | sed "s/ toolkit=[0-9.]*,//"\n')
    older.chmod(0o755)
    arguments = (BUILT / "sm_80", "--gpu", "80", "--cuobjdump", older)
    done = audit(*arguments, "--driver", "470")
    assert done.exit_code == 2
    assert "--cuobjdump of that toolkit" in done.console
    assert audit(*arguments).exit_code == 0


def test_a_missing_file_does_not_stop_the_others():
    done = audit("absent", BUILT / "sm_80", "/dev/null", "--gpu", "80")
    assert (done.exit_code, done.runs) == (2, {"sm_80": "native"})
    assert [each["path"] for each in done.record["unread"]] == ["absent", "/dev/null"]


def test_the_summary_claims_nothing_of_a_file_that_was_not_read():
    Path("short").write_bytes((BUILT / "sm_80").read_bytes()[:100])
    assert audit("short", "--gpu", "80").console.endswith("judged: 1 file could not be read\n")
    both = audit("short", shutil.which("ls"), "--gpu", "80").console
    assert both.endswith("1 file had no kernel for a driver to load; 1 could not be read\n")


def test_ir_for_link_time_optimisation_is_called_that():
    Path("lto.fatbin").write_bytes(as_lto_ir(first_fatbin("sm_80")))
    (skipped,) = audit("lto.fatbin", "--gpu", "80").record["skipped"]
    assert "link-time optimisation" in skipped["reason"]


def test_a_program_without_kernels_still_needs_its_runtime(cuda_major):
    library = (BUILT / "libaudit_shared.so").read_bytes()
    Path("host.so").write_bytes(library.replace(b".nv_fatbin\0", b".no_fatbin\0"))
    done = audit("host.so", "--gpu", "80", "--driver", f"{cuda_major - 1}.8")
    assert (done.exit_code, errors(done.binary), done.binary["images"]) == (1, [35], [])
    assert audit("host.so", "--gpu", "80", "--driver", f"{cuda_major}.0").exit_code == 3


def test_ptx_that_is_too_new_needs_a_driver_a_toolkit_or_a_cubin():
    def remedies(version):
        return audit(write_ptx(version, "sm_90"), "--gpu", "90", "--driver", "535").binary[
            "remedies"
        ]

    assert remedies("8.4") == [
        "use driver 550 or later, or build with an older toolkit, CUDA 12.2",
        "build a cubin with -cubin -arch=sm_90",
    ]
    assert remedies("9.0")[1] == "build a cubin with -cubin -arch=sm_90 and CUDA 12"


def test_the_driver_that_fixes_two_errors_is_named_first_and_once(cuda_major):
    done = audit(BUILT / "compute_80", "--gpu", "80", "--driver", f"{cuda_major - 1}.8")
    assert done.binary["remedies"][0].startswith("use driver")
    assert done.console.count("use driver") == 1
    assert max(len(line) for line in done.console.splitlines() if str(BUILT) not in line) <= 100


@pytest.mark.parametrize(
    ("name", "gpu", "variables", "case"),
    [
        ("sm_80", "90", {}, "cubin_of_another_generation"),
        ("compute_80", "75", {}, "ptx_for_newer_gpu"),
        ("sm_80", "80", {"CUDA_FORCE_PTX_JIT": "1"}, "cubin_with_jit_forced"),
        (None, "89", {}, "a_target_of_another_gpu"),
    ],
)
def test_the_case_is_that_of_the_load_error(name, gpu, variables, case):
    done = audit(BUILT / name if name else write_ptx("8.0", "sm_90a"), "--gpu", gpu, **variables)
    assert done.binary["problems"][0]["cases"] == [f"architecture/{case}"]
    assert f"reproduce   cufault run architecture/{case}\n" in done.console


def test_a_files_name_stays_text():
    name = os.fsdecode(b"-\x1b[31m\n\xff")
    shutil.copy(BUILT / "sm_80", name)
    done = audit(".", "--gpu", "80")
    assert done.binary["path"] == "./-\x1b[31m\n\ufffd"
    assert "\x1b" not in done.console


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        (["absent", "--gpu", "80"], 2, "'absent'"),
        (["/dev/null", "--gpu", "80"], 2, "neither a file nor a folder"),
        (["program", "--gpu", "RTX 5090", "--driver", "535"], 2, "driver 570 or later"),
        (["program", "--gpu", "V100", "--driver", "595"], 2, "the last that can is 580"),
        (["program", "--gpu", "K80", "--driver", "535"], 2, "the last that can is 470"),
        (["program", "--gpu", "A100,H100"], 2, "one product"),
        (["program", "--gpu", "80", "--driver", "58"], 2, "not '58'"),
        (["program", "--gpu", "quantum"], 2, "sm_89"),
        (["program", "--gpu", "80", "--driver", "new"], 2, "535"),
        (["program", "--gpu", "80", "--cuobjdump", "absent"], 2, "not a program"),
        (["program", "--gpu", "80", "--json", "program"], 2, "overwritten"),
        ([".", "--gpu", "80", "--json", "program"], 2, "overwritten"),
        (["program"], 3, "--gpu"),
    ],
)
def test_bad_usage_is_refused(arguments, exit_code, message):
    shutil.copy(BUILT / "sm_80", "program")
    done = execute(CUFAULT, "audit", *arguments)
    assert (done.returncode, done.stdout) == (exit_code, "")
    assert message in done.stderr
    assert Path("program").read_bytes() == (BUILT / "sm_80").read_bytes()


def test_odd_choices_are_warned_of():
    assert len(audit(BUILT / "sm_80", "--gpu", "sm_95", "--driver", "900").record["warnings"]) == 2


def test_an_installed_program_finds_cuobjdump(tmp_path):
    for folder in ["installed/bin", "toolkit/bin"]:
        Path(folder).mkdir(parents=True)
    program = shutil.copy(CUFAULT, tmp_path / "installed/bin")
    Path("toolkit/bin/cuobjdump").symlink_to(cuobjdump())

    def attempt(*flags, **variables):
        nowhere = {"PATH": "/absent", "CUDA_HOME": "/absent"}
        command = [program, "audit", BUILT / "sm_80", "--gpu", "80", *flags]
        return execute(*command, env=without_gpu(**(nowhere | variables)))

    assert attempt().returncode == 4
    assert "nvidia-cuda-cuobjdump" in attempt().stderr
    assert attempt("--cuobjdump", "toolkit/bin/cuobjdump").returncode == 0
    assert attempt(PATH=str(tmp_path / "toolkit/bin")).returncode == 0
    assert attempt(CUDA_HOME=str(tmp_path / "toolkit")).returncode == 0
    assert attempt(CUFAULT_CUOBJDUMP="toolkit/bin/cuobjdump").returncode == 0
    assert attempt("--cuobjdump", shutil.which("true")).returncode == 2
