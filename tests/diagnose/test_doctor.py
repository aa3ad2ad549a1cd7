"""`doctor` on machines made of the fake driver and NVML, made-up toolkits and caches."""

import json
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import schemas
from driver_programs import DRIVER, HOSTILE
from processes import wait_until
from programs import CUFAULT, SUITES, environment, execute

NVML = SUITES / "nvml"
WORKING = f"{DRIVER.parent}:{NVML}"
FAILING = {"no_gpu", "problem", "unwell"}


def machine(**variables):
    """Nothing of this machine's own toolkits or settings. The test doubles list their variables."""
    usual = {
        "ASAN_OPTIONS": environment()["ASAN_OPTIONS"],
        "LD_LIBRARY_PATH": WORKING,
        "FAKE_DEVICES": 2,
        "FAKE_CUDA_VERSION": 20000,
    }
    return {name: str(value) for name, value in (usual | variables).items()}


@dataclass
class DoctorRun:
    exit_code: int
    console: str
    report: dict

    def checks(self, topic):
        return [check for check in self.report["checks"] if check["topic"] == topic]

    def outcomes(self, topic):
        return [f"{check['status']} {check['kind']}" for check in self.checks(topic)]


def doctor(*arguments, program=CUFAULT, **variables):
    done = execute(program, "doctor", *arguments, "--json", "-", env=machine(**variables))
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert report["exit_code"] == done.returncode
    assert all(check["remedy"] for check in report["checks"] if check["status"] in FAILING)
    return DoctorRun(done.returncode, done.stderr, report)


def after(commands, variable, **variables):
    """A variable's value once a shell has run a remedy's commands."""
    script = "\n".join([*commands, f'printf %s "${variable}"'])
    return execute("/bin/sh", "-c", script, env={k: str(v) for k, v in variables.items()}).stdout


def write(path, text=""):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def toolkit(name, release):
    """Makes an nvcc that leaves a mark when it is run, and gives its folder."""
    nvcc = write(
        f"{name}/bin/nvcc",
        '#!/bin/sh\n: > "$0.ran"\n'
        f"echo 'Cuda compilation tools, release {release}, V{release}.1'\necho sm_80; echo sm_90\n",
    )
    nvcc.chmod(0o755)
    return nvcc.parent


def cache(folder, nvcc):
    write(f"{folder}/CMakeCache.txt", f"CMAKE_CUDA_COMPILER:FILEPATH={nvcc}\n")


def driver_that_returns(error, folder):
    source = write(f"{folder}/driver.c", f"int cuInit(unsigned flags) {{ return {error}; }}\n")
    library = source.parent / "libcuda.so.1"
    subprocess.run(["cc", "-shared", "-Wl,-soname,libcuda.so.1", "-o", library, source], check=True)
    return source.parent


def test_a_healthy_machine():
    done = doctor(PATH=toolkit("cuda", "19.1"), FAKE_CAPABILITY=86)
    schemas.validate(done.report)
    assert (done.exit_code, done.report["verdict"]) == (0, "ok")
    assert [
        (gpu["name"], gpu["compute_capability"], gpu["pci"]) for gpu in done.report["gpus"]
    ] == [
        ("Fake GPU 0", "8.6", "0000:3B:00.0"),
        ("Fake GPU 1", "8.6", "0000:3C:00.0"),
    ]
    assert done.report["driver"]["libcuda_path"] == str(DRIVER.resolve())
    assert done.outcomes("peers") + done.outcomes("mig") == ["ok all", "ok off"]
    assert done.console.splitlines()[-1].startswith("No problem found.")


def test_the_text_goes_to_standard_output_and_nothing_is_left_behind():
    done = execute(CUFAULT, "doctor", env=machine(HOME=Path.cwd(), TMPDIR=Path.cwd()))
    assert (done.returncode, done.stderr) == (0, "")
    assert "Fake GPU 1, compute capability 9.0" in done.stdout
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("error", "kind", "exit_code"), [(34, "stub", 1), (803, "stale", 4)])
def test_a_bad_libcuda_first_on_the_path_comes_with_a_remedy_that_works(error, kind, exit_code):
    path = f"{driver_that_returns(error, 'a folder')}:{WORKING}"
    done = doctor("--allow-no-gpu", LD_LIBRARY_PATH=path)
    schemas.validate(done.report)
    assert (done.exit_code, done.outcomes("libcuda")) == (exit_code, [f"problem {kind}"])
    fixed = after(done.checks("libcuda")[0]["commands"], "LD_LIBRARY_PATH", LD_LIBRARY_PATH=path)
    assert fixed == WORKING


def test_it_looks_behind_several_bad_libraries():
    empty = write("empty/libcuda.so.1").parent
    done = doctor(LD_LIBRARY_PATH=f"{empty}:{driver_that_returns(34, 'stubs')}:{empty}/:{WORKING}")
    (check,) = done.checks("libcuda")
    assert (check["kind"], check["commands"]) == (
        "unloadable",
        [f"export LD_LIBRARY_PATH={WORKING}"],
    )
    assert "file too short" in check["text"]


def test_a_preloaded_stub_is_blamed_on_the_preload():
    stub = driver_that_returns(34, "stubs") / "libcuda.so.1"
    done = doctor(LD_PRELOAD=stub, ASAN_OPTIONS="verify_asan_link_order=0")
    assert (done.exit_code, done.checks("libcuda")[0]["commands"]) == (1, ["unset LD_PRELOAD"])


def test_a_stub_later_on_the_path_is_no_problem():
    stubs = driver_that_returns(34, "stubs")
    done = doctor(LD_LIBRARY_PATH=f"{WORKING}:{stubs}")
    assert (done.exit_code, done.outcomes("libcuda")) == (0, ["ok loaded"])
    assert f"ahead of {stubs}/libcuda.so.1" in done.checks("libcuda")[0]["text"]


def test_a_stub_that_only_the_linker_would_take_is_a_note():
    done = doctor(LD_LIBRARY_PATH=f"{write('stubs/libcuda.so').parent}:{WORKING}")
    assert (done.exit_code, done.outcomes("libcuda")) == (0, ["ok loaded", "note bare_stub"])


def test_no_gpu_is_not_healthy_unless_that_is_allowed():
    hidden = {"FAKE_DEVICES": 0, "CUDA_VISIBLE_DEVICES": ""}
    done = doctor(**hidden)
    assert (done.exit_code, done.outcomes("gpu")) == (3, ["no_gpu hidden"])
    assert "--allow-no-gpu" in done.report["headline"]
    assert doctor("--allow-no-gpu", **hidden).exit_code == 0
    assert doctor(CUFAULT_ALLOW_NO_GPU=1, **hidden).exit_code == 0


@pytest.mark.parametrize(
    ("number", "timeout", "words"),
    [(signal.SIGABRT, 60, "killed by signal 6"), (signal.SIGSTOP, 0.5, "ran out of time")],
)
def test_a_driver_that_crashes_or_hangs_is_reported(number, timeout, words):
    done = doctor("--timeout", timeout, "--allow-no-gpu", FAKE_INIT_SIGNAL=int(number))
    assert (done.exit_code, done.outcomes("driver")) == (4, ["unwell unanswered"])
    assert words in done.checks("driver")[0]["text"]


def test_an_interrupt_leaves_no_report():
    nvcc = write("cuda/bin/nvcc", "#!/bin/sh\n: > started\nexec /bin/sleep 60\n")
    nvcc.chmod(0o755)
    command = [CUFAULT, "doctor", "--json", "report.json"]
    with subprocess.Popen(command, env=machine(PATH=nvcc.parent)) as cufault:
        wait_until(Path("started").exists, "it asks nvcc")
        cufault.terminate()
        assert cufault.wait(timeout=30) == 128 + signal.SIGTERM
    assert not Path("report.json").exists()


def test_an_installation_without_the_probe_says_so():
    Path("bin").mkdir()
    done = execute(shutil.copy(CUFAULT, "bin"), "doctor", env=machine())
    assert (done.returncode, done.stdout) == (4, "")
    assert "libexec/cufault/probe" in done.stderr


@pytest.mark.parametrize(
    ("variables", "topic", "outcome", "exit_code"),
    [
        ({"FAKE_NVML_ERROR": 18}, "driver", "problem nvml_mismatch", 1),
        ({"FAKE_NVML_ERROR": 9}, "mig", "unknown nvml_failed", 3),
        ({"FAKE_SECOND_CARD": 15}, "gpu", "unwell lost", 4),
        ({"FAKE_EXCLUSIVE": 1}, "gpu", "note exclusive", 0),
        ({"FAKE_MIG_INSTANCES": 3}, "mig", "note on", 0),
        ({"FAKE_MIG_INSTANCES": 0, "FAKE_DEVICES": 0}, "mig", "problem no_instance", 1),
        ({"FAKE_WITHOUT_PEERS": 1}, "peers", "note no_access", 0),
    ],
)
def test_what_the_libraries_say_reaches_the_verdict(variables, topic, outcome, exit_code):
    done = doctor(**variables)
    assert (done.exit_code, done.outcomes(topic)[-1]) == (exit_code, outcome)


def test_a_runtime_that_crashes_as_it_loads_is_no_pass():
    source = write("cuda/runtime.c", "int cudaRuntimeGetVersion(int* v) { __builtin_trap(); }\n")
    subprocess.run(["cc", "-shared", "-o", "cuda/libcudart.so.12", source], check=True)
    done = doctor(LD_LIBRARY_PATH=f"{source.parent}:{WORKING}")
    assert (done.exit_code, done.outcomes("runtime")[-1]) == (3, "unknown unanswered")


def test_its_own_runtime_is_only_a_note_on_an_older_driver():
    assert doctor(FAKE_CUDA_VERSION=11040).outcomes("runtime")[-1] == "note too_new"


def test_a_cuda_home_that_is_gone_is_reported():
    path = toolkit("cuda", "19.1")
    done = doctor(PATH=path, CUDA_HOME="/absent/cuda")
    assert (done.exit_code, done.outcomes("nvcc")) == (1, ["ok first", "problem named_missing"])
    assert "CUDA_HOME names /absent/cuda," in done.console
    assert doctor(CUDA_HOME="/absent/cuda").outcomes("nvcc")[-1] == "note named_missing"
    assert doctor(PATH=path, CUDA_HOME=Path.cwd()).outcomes("nvcc") == ["ok first"]


def test_an_unset_cuda_home_is_not_the_current_folder():
    toolkit(".", "19.1")
    doctor()
    assert not Path("bin/nvcc.ran").exists()


def test_it_never_connects_to_the_mps_daemon():
    Path("mps").mkdir()
    doctor(CUDA_MPS_PIPE_DIRECTORY="mps")
    Path("mps/log").unlink()  # The fake driver left it, so it would show a client.
    write("mps/control")
    done = doctor(CUDA_MPS_PIPE_DIRECTORY="mps")
    assert not Path("mps/log").exists()
    assert done.checks("mps")[0]["kind"] in {"on", "daemon_not_seen"}


def test_the_runtime_among_pythons_packages_is_found():
    python = write("venv/bin/python3")
    python.chmod(0o755)
    write("venv/lib/python3.12/site-packages/nvidia_cuda_runtime-21.0.9.dist-info/METADATA")
    Path("venv/lib/python3.1").symlink_to("python3.12")
    done = doctor(PATH=python.parent)
    found = [each["version"] for each in done.report["runtimes"] if each["source"] == "python"]
    assert (done.exit_code, found) == (1, ["21.0"])


def test_an_old_nvcc_first_comes_with_a_remedy_that_works():
    path = f"{toolkit('old', '18.4')}:{toolkit('the new one', '19.1')}"
    done = doctor(PATH=path)
    assert (done.exit_code, done.outcomes("nvcc")) == (1, ["problem older_first"])
    fixed = doctor(PATH=after(done.checks("nvcc")[0]["commands"], "PATH", PATH=path))
    assert (fixed.exit_code, fixed.outcomes("nvcc")) == (0, ["ok first"])
    on_path = [each["version"] for each in fixed.report["nvcc"] if each["source"] == "PATH"]
    assert on_path == ["19.1", "18.4"]
    assert doctor(PATH=path, CUDA_HOME=Path("old").absolute()).exit_code == 0
    assert doctor(PATH=path, CUDACXX=f"{Path('old/bin/nvcc').absolute()} -g").exit_code == 0


def test_caches_are_found_in_the_usual_places_and_their_compilers_are_never_run():
    usual = [".", "build", "cmake-build-debug", "_build/release", "Build", "out/build/preset"]
    for folder in [*usual, "vendor/build", "build/_deps", "src"]:
        cache(folder, toolkit("old", "18.4") / "nvcc")
    done = doctor(PATH=toolkit("new", "19.1"))
    assert (done.exit_code, done.outcomes("cmake")) == (1, ["problem other"] * len(usual))
    found = {Path(check["text"].split(":")[0]).parent for check in done.checks("cmake")}
    assert found == {Path(folder) for folder in usual}
    assert not Path("old/bin/nvcc.ran").exists()


def test_a_cache_notices_that_its_link_now_leads_to_another_toolkit():
    Path("cuda").symlink_to(toolkit("new", "19.1").parent)
    write(
        "elsewhere/CMakeCache.txt",
        f"CMAKE_CUDA_COMPILER:FILEPATH={Path('cuda/bin/nvcc').absolute()}\n"
        "CMAKE_CACHE_MAJOR_VERSION:INTERNAL=3\n"
        "CMAKE_CACHE_MINOR_VERSION:INTERNAL=28\n"
        "CMAKE_CACHE_PATCH_VERSION:INTERNAL=1\n",
    )
    script = "elsewhere/CMakeFiles/3.28.1/CMakeCUDACompiler.cmake"
    write(script, 'set(CMAKE_CUDA_COMPILER_VERSION "18.4.1")')
    done = doctor("--build-dir", "elsewhere", PATH=Path("new/bin").absolute())
    assert done.outcomes("cmake") == ["problem replaced"]
    assert Path(script).exists()


def test_a_cache_that_is_too_large_is_unknown():
    with write("build/CMakeCache.txt").open("wb") as file:
        file.truncate(1 << 30)
    done = doctor()
    assert (done.exit_code, done.outcomes("cmake")) == (3, ["unknown unreadable"])
    schemas.validate(done.report)
    assert done.report["verdict"] == "unknown"


def test_text_from_a_cache_stays_text():
    Path("build").mkdir()
    path = b"/" + HOSTILE.encode() + b"\xff/nvcc"
    Path("build/CMakeCache.txt").write_bytes(b"CUDA_NVCC_EXECUTABLE:FILEPATH=" + path)
    done = doctor()
    assert done.outcomes("cmake") == ["problem gone"]
    assert "\\x1b[2J\\x07\\xff" in done.console


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--build-dir", "absent"], "a folder with a CMakeCache.txt"),
        (["--since", "yesterday"], "--since"),
        (["--timeout", "0"], "--timeout"),
        (["--json", "build/CMakeCache.txt"], "would be overwritten"),
        (["--json", "absent/report.json"], "absent/report.json"),
    ],
)
def test_bad_usage_is_refused(arguments, words):
    cache("build", "/absent/nvcc")
    done = execute(CUFAULT, "doctor", *arguments, env=machine())
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
