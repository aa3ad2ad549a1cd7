"""What pip's users get beside the program: the launcher, the report and the CMake package."""

import os
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from building import ALLOWED, ctest, repository_of_source, succeed, toolkit_settings
from processes import wait_until
from programs import SOURCE, environment, execute, run, without_gpu


@pytest.fixture
def cufault(venv):
    return venv / "bin/cufault"


def test_run_and_report_work_with_nothing_on_path(cufault):
    env = ALLOWED | {"PATH": ""}
    assert execute(cufault, "run", "init", "--json", "run.json", env=env).returncode == 0
    done = execute(cufault, "report", "run.json", "-o", "-", env=env)
    assert done.returncode == 0, done.stderr
    assert "init/no_driver" in done.stdout
    assert execute(cufault, "report", "absent.json", "-o", "-", env=env).returncode == 2
    assert "cufault report" in execute(cufault, "report", "--help", env=env).stdout


def test_audit_needs_no_toolkit(venv, cufault):
    (suite,) = venv.glob("lib/*/site-packages/cufault/libexec/cufault/platform")
    env = without_gpu(PATH="", CUDA_HOME="/absent")
    done = execute(cufault, "audit", suite, "--gpu", "sm_90", env=env)
    assert done.returncode == 0, done.stderr
    assert "native" in done.stdout


def test_all_versions_agree(wheel, cufault):
    version = wheel.name.split("-")[1]
    assert version in execute(cufault, "--version").stdout.split()
    assert f'version = "{version}+report"' in (SOURCE / "reports/pyproject.toml").read_text()


def test_a_program_inherits_nothing_from_the_launchers_python(cufault, fakes):
    env = {"LD_LIBRARY_PATH": str(fakes / "driver"), "PATH": os.defpath}
    done = execute(cufault, "fence", "--", "sh", "-c", "env; cat /proc/$$/status", env=env)
    assert "LD_PRELOAD" in done.stdout
    assert "LC_CTYPE" not in done.stdout
    ignored = int(re.search(r"SigIgn:\s*(\w+)", done.stdout)[1], 16)
    assert not ignored & (1 << signal.SIGPIPE - 1 | 1 << signal.SIGXFSZ - 1)


def test_the_launcher_becomes_the_program_so_signals_reach_it(cufault, fakes):
    env = environment(LD_LIBRARY_PATH=str(fakes / "driver"))
    script = "trap 'touch ended; exit' TERM; touch started; while :; do sleep 0.1; done"
    with subprocess.Popen([cufault, "fence", "--", "sh", "-c", script], env=env) as process:
        try:
            wait_until(Path("started").exists, "the program starts")
            program = Path(f"/proc/{process.pid}/exe").resolve()
        finally:
            process.terminate()
    assert program.match("site-packages/cufault/bin/cufault")
    assert process.returncode != 0
    assert Path("ended").exists()


def test_a_program_that_cannot_start_is_named(wheel):
    zipfile.ZipFile(wheel).extractall("site")  # Unlike pip, this drops the files' modes.
    done = execute(sys.executable, "-m", "cufault", "run", env=without_gpu(PYTHONPATH="site"))
    assert done.returncode == 4
    assert done.stderr.endswith("site/cufault/bin/cufault: Permission denied\n")


def test_the_pytorch_suite_brings_a_cxx_runtime_only_where_the_nodes_is_too_old(venv):
    Path("old").mkdir()
    succeed("cc", "-shared", "-Wl,-soname,libstdc++.so.6", "-xc", "-o", "old/libstdc++.so.6",
            os.devnull)  # fmt: skip
    (script,) = venv.glob("lib/*/site-packages/cufault/libexec/cufault/pytorch")
    code = f"""import runpy
runpy.run_path({str(script)!r})["load_benchmarks"]()
print("runtime/libstdc++" in open("/proc/self/maps").read())"""
    for folder, is_brought in (("", "False\n"), ("old", "True\n")):
        done = execute(venv / "bin/python", "-c", code, env=without_gpu(LD_LIBRARY_PATH=folder))
        assert done.stdout == is_brought, done.stderr


def test_the_packages_are_typed_and_light_to_import(venv):
    typed = {path.parent.name for path in venv.glob("lib/*/site-packages/cufault*/py.typed")}
    assert typed == {"cufault", "cufault_report"}
    code = "import sys, cufault.launcher; print('matplotlib' in sys.modules)"
    assert execute(venv / "bin/python", "-c", code).stdout == "False\n"


def test_cmake_finds_the_package_in_an_active_environment(venv, cufault):
    env = environment(PATH=f"{venv}/bin:{os.environ['PATH']}")
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON"
    for name in ("suite", "bench"):
        source = SOURCE / "examples" / name
        for arguments in (
            ["-GNinja", source, "-B", name, hidden, *toolkit_settings()],
            ["--build", name],
        ):
            done = execute("cmake", *arguments, env=env)
            assert done.returncode == 0, done.stdout + done.stderr
    assert ctest("suite", ALLOWED)[1]["histogram_faults/histogram/no_bins"] == "Passed"
    done = run("--suite", "suite/histogram_faults", program=cufault, env=ALLOWED)
    assert done.record["summary"]["passed"] == 1
    assert "look_up" in execute(cufault, "bench", "--list", "--suite", "bench/lookup_bench").stdout


def test_pip_names_the_system_packages_that_a_git_url_lacks(venv, tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("benchmark", "fmt")]
    env = environment(SKBUILD_CMAKE_ARGS=";".join(toolkit_settings() + hidden))
    url = repository_of_source(tmp_path / "repository")
    done = execute(venv / "bin/python", "-m", "pip", "wheel", "--no-deps", f"git+{url}", env=env)
    assert done.returncode == 1
    assert "apt-get install libbenchmark-dev libfmt-dev\n" in done.stderr
