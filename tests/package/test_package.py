"""The tarball, and the examples built against it. tests/gpu runs what this leaves in PACKAGE."""

import os
import re
import shutil
from pathlib import Path

import pytest
from building import ALLOWED, cached, ctest, succeed, toolkit_settings
from driver_programs import STEPS, with_driver
from programs import BUILD, PACKAGE, SOURCE, execute, run, unpack_tarball, without_gpu


def build_against(prefix, source, build):
    settings = toolkit_settings()
    # A user who only writes cases has none of the program's libraries.
    for package in ("CLI11", "fmt", "nlohmann_json", "pugixml"):
        settings.append(f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON")
    succeed("cmake", "-GNinja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}",
            "-DCMAKE_BUILD_TYPE=Release", *settings)  # fmt: skip
    succeed("cmake", "--build", build)
    return build


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    shutil.rmtree(PACKAGE, ignore_errors=True)
    succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", PACKAGE)
    shutil.rmtree(PACKAGE / "_CPack_Packages")
    return unpack_tarball(tmp_path_factory.mktemp("unpacked") / "any folder")


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    builds = {}
    programs = {
        "suite": ["histogram_faults"],
        "gtest": ["lookup_test"],
        "bench": ["lookup_bench"],
        "ops": ["checked_loss"],
        "sweep": ["unchecked", "checked"],
        "service": ["classify"],
    }
    for name, built in programs.items():
        build = tmp_path_factory.mktemp("example") / "build folder"
        builds[name] = build_against(prefix, SOURCE / "examples" / name, build)
        for program in built:
            shutil.copy(build / program, PACKAGE)
    return builds


def test_the_programs_need_only_the_c_library(prefix):
    helpers = ("catalogue", "probe", "ptx-runner", "drivers/hide-driver.so")
    for program in [
        prefix / "bin/cufault",
        *(prefix / "libexec/cufault" / name for name in helpers),
    ]:
        dynamic = execute("readelf", "-d", program, env=without_gpu(LC_ALL="C")).stdout
        needed = set(re.findall(r"NEEDED.*\[([a-z0-9+]+)", dynamic))
        if program.name == "cufault" and cached("cufault_elfutils_VERSION") == "0.192":
            needed -= {"libdw", "libelf"}  # That version's archives cannot be linked.
        assert needed <= {"libc", "libm", "libdl", "librt", "libpthread", "ld"}
        assert "PATH" not in dynamic


def test_it_brings_the_batch_script_and_the_report_package(prefix):
    assert (prefix / "share/cufault/slurm/fleet.sbatch").is_file()
    package = prefix / "share/cufault/reports"
    done = execute(prefix / "bin/cufault", "report", "a.json", "-o", "-", env=without_gpu(PATH=""))
    assert f"pip install '{package}'" in done.stderr
    assert (package / "pyproject.toml").is_file()
    assert list(package.glob("cufault_report/templates/*.html"))
    assert not list(package.rglob("*.json"))


def test_it_has_exactly_the_headers_that_the_public_ones_reach(prefix):
    include = prefix / "include"
    reached = set()
    pending = [path for path in (include / "cufault").iterdir() if path.is_file()]
    while pending:
        header = pending.pop()
        if header not in reached:
            reached.add(header)
            names = re.findall(r"#include <(cufault/.+)>", header.read_text())
            pending += [include / name for name in names]
    installed = {path for path in include.rglob("*") if path.is_file()}
    assert installed - reached == {include / "cufault/suite/detail/serve.hpp"}


def test_no_stub_driver_is_where_a_loader_looks(prefix):
    assert {path.relative_to(prefix).parts[0] for path in prefix.rglob("libcuda*")} == {"libexec"}


def test_the_shim_exports_only_its_entry_points(prefix):
    listing = execute("nm", "-D", "--defined-only", prefix / "libexec/cufault/shim.so").stdout
    names = [line.split()[-1] for line in listing.splitlines()]
    assert "cuLaunchKernel_ptsz" in names
    assert [name for name in names if not re.match("cu[A-Z]", name)] == ["cufault_request"]


def test_the_shim_works_from_any_folder(prefix):
    done = execute(
        prefix / "bin/cufault", "inject", "alloc", "--", STEPS, "alloc=8", env=with_driver()
    )
    assert (done.returncode, done.stdout) == (0, "alloc 2\n")


def test_it_runs_from_any_folder_and_through_a_link(prefix):
    Path("cufault").symlink_to(prefix / "bin/cufault")
    done = run("init", program="./cufault", env=ALLOWED)
    assert done.exit_code == 0
    assert done.record["summary"]["passed"] == 4
    assert done.record["environment"]["suites"][0]["path"].startswith(str(prefix))


def test_ctest_runs_the_installed_catalogue(prefix):
    exit_code, outcomes = ctest(prefix / "share/cufault/ctest", ALLOWED)
    assert exit_code == 0
    assert outcomes["catalogue/init/no_driver"] == "Passed"
    assert outcomes["catalogue/labels/one_based"] == "Skipped"
    exit_code, outcomes = ctest(prefix / "share/cufault/ctest", without_gpu())
    assert outcomes.pop("catalogue/at_least_one_case_passed") == "Skipped"
    assert set(outcomes.values()) == {"Failed"}


@pytest.mark.parametrize(("env", "gpu_cases"), [(ALLOWED, "Skipped"), (without_gpu(), "Failed")])
def test_each_case_of_a_users_suite_is_a_ctest_test(example, env, gpu_cases):
    exit_code, outcomes = ctest(example["suite"], env)
    assert outcomes == {
        "histogram_faults/at_least_one_case_passed": "Passed",
        "histogram_faults/histogram/entropy": gpu_cases,
        "histogram_faults/histogram/no_bins": "Passed",
        "histogram_faults/histogram/too_many_values": gpu_cases,
        "histogram_faults/histogram/value_past_last_bin": gpu_cases,
    }
    assert (exit_code == 0) == (gpu_cases == "Skipped")


@pytest.mark.parametrize(("env", "outcome"), [(ALLOWED, "Skipped"), (without_gpu(), "Failed")])
def test_googletest_without_a_gpu_fails_unless_allowed(example, env, outcome):
    assert ctest(example["gtest"], env)[1] == {"Lookup.RefusesAnIndexPastTheTable": outcome}


def test_a_users_benchmarks_are_listed_without_a_gpu(prefix, example):
    done = execute(
        prefix / "bin/cufault", "bench", "--list", "--suite", example["bench"] / "lookup_bench"
    )
    assert done.stdout == "look_up/16M  unchecked,asserting,reporting\n"


def test_the_benchmarks_bring_their_libraries(prefix):
    found = execute("ldd", prefix / "libexec/cufault/benchmarks").stdout
    libraries = [line for line in found.splitlines() if "benchmark" in line]
    assert libraries
    assert all(str(prefix) in line for line in libraries)


def test_the_checks_need_one_include_and_cpp17_even_under_ndebug(prefix, tmp_path):
    (tmp_path / "one.cu").write_text(
        """#include <cufault/checks.cuh>
        template <cufault::Check policy>
        __global__ void kernel(int* data, cufault::Checker<policy> checks) {
          data[1] = checks.index(data[0], 4, 0, "data[0] < 4");
        }
        void launch(int* data, cufault::Checks checks) {
          cufault::with_checker(checks, [&](auto checker) { kernel<<<1, 1>>>(data, checker); });
        }
        """
    )
    flags = ["-std=c++17", "-O3", "-DNDEBUG", "-arch=sm_75", "-Werror=all-warnings"]
    succeed(cached("CMAKE_CUDA_COMPILER"), *flags, f"-I{prefix}/include", "-c", "--keep", "one.cu")
    kernels = Path("one.ptx").read_text().split(".entry")[1:]
    assert sorted(("__assertfail" in each, "report" in each) for each in kernels) == [
        (False, False),
        (False, True),
        (True, False),
    ]


def test_the_operations_example_fails_cleanly_without_a_gpu(example):
    done = execute(example["ops"] / "checked_loss")
    assert done.returncode == 2
    assert "cudaError" in done.stderr


def test_the_service_example_falls_back_to_the_cpu_without_a_gpu(example):
    done = execute(example["service"] / "classify", input="1 2, 3\n")
    assert re.fullmatch(r"1 cpu \d+:0\.\d+ \d+:0\.\d+\n", done.stdout), done.stderr


def configure(text, *settings):
    Path("main.cpp").write_text("int main() {}")
    Path("CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\n{text}"
    )
    return execute("cmake", "-GNinja", "-B", "build", *toolkit_settings(), *settings)


def test_a_component_whose_library_is_missing_fails_only_those_who_need_it(prefix):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_prometheus-cpp=ON"]
    find = "find_package(cufault REQUIRED COMPONENTS recovery {} metrics)"
    assert configure(find.format("OPTIONAL_COMPONENTS"), *settings).returncode == 0
    assert "metrics needs prometheus-cpp" in configure(find.format(""), *settings).stderr


def test_a_component_that_was_not_built_is_named(prefix, tmp_path):
    without = tmp_path / "without"
    left_out = shutil.ignore_patterns("cufault-metrics*.cmake")
    shutil.copytree(prefix, without, ignore=left_out, copy_function=os.symlink)
    find = "find_package(cufault REQUIRED COMPONENTS recovery metrics)"
    done = configure(find, f"-DCMAKE_PREFIX_PATH={without}")
    assert done.returncode == 1
    assert "was built without cufault::metrics" in " ".join(done.stderr.split())


def test_a_project_without_the_cuda_language_gets_the_runtime_from_a_subdirectory():
    done = configure(
        f"""add_subdirectory("{SOURCE}" cufault)
        add_executable(user main.cpp)
        target_link_libraries(user PRIVATE cufault::recovery)
        """,
        "-DCUFAULT_BUILD_RECOVERY=ON",
    )
    assert done.returncode == 0, done.stderr
    link = execute("ninja", "-C", "build", "-t", "commands", "user").stdout.splitlines()[-1]
    assert "libcudart_static.a" in link


def test_a_suite_that_cannot_list_its_cases_fails_ctest(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.22)
        project(twins CXX)
        find_package(cufault REQUIRED)
        enable_testing()
        cufault_add_suite(twins twins.cpp ARGS --timeout 5)
        """
    )
    (tmp_path / "twins.cpp").write_text(
        """#include <cufault/suite.hpp>
        CUFAULT_CASE(one, {.name = "same"}) {}
        CUFAULT_CASE(two, {.name = "same"}) {}
        """
    )
    build = build_against(prefix, tmp_path, tmp_path / "build")
    assert ctest(build, ALLOWED)[1] == {"twins/cannot_list_its_cases": "Failed"}
    assert "has the name of the case at" in execute(build / "twins").stderr
