"""Each way to get cufault other than the tarball, tried outside the checkout."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from building import ALLOWED, ctest, repository_of_source, succeed, toolkit_settings
from pages import blocks_in
from programs import BUILD, SOURCE, environment, execute, run
from records import run_record, save

OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation")


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    return repository_of_source(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    succeed("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


def test_what_cmake_installs_runs_the_catalogue(installed):
    done = run(program=installed / "bin/cufault", env=ALLOWED)
    assert (done.exit_code, done.record["summary"]["passed"]) == (0, 4)
    assert done.record["environment"]["suites"][0]["path"].startswith(str(installed))


def test_it_brings_the_licence_and_each_shells_completion(installed):
    share = installed / "share"
    assert "Apache License" in (share / "doc/cufault/LICENSE").read_text()
    for shell, path in {
        "bash": "bash-completion/completions/cufault",
        "zsh": "zsh/site-functions/_cufault",
        "fish": "fish/vendor_completions.d/cufault.fish",
    }.items():
        printed = execute(installed / "bin/cufault", "completion", shell).stdout
        assert (share / path).read_text() == printed


def test_the_notices_of_the_linked_libraries_are_those_that_the_docs_list(installed):
    if not Path("/etc/debian_version").exists():
        pytest.skip("only Debian and Ubuntu keep the notices where the build finds them")
    listed = re.findall(r"`([\w-]+\.txt)`", (SOURCE / "docs/start/installing.md").read_text())
    folder = installed / "share/doc/cufault/licences"
    notices = {path.name: path.read_text() for path in folder.iterdir()}
    optional = {"libabsl-dev.txt", "libicu-dev.txt"}
    portable_only = {"gcc-runtime.txt", "gcc-exception.txt"}
    assert notices.keys() - optional == set(listed) - portable_only
    assert [name for name, text in notices.items() if "copyright" not in text.lower()] == []


def test_a_project_takes_it_by_fetch_content_as_the_docs_say(git_url, tmp_path):
    blocks = [text for _, text in blocks_in(SOURCE / "docs/start/installing.md")]
    (project,) = (text for text in blocks if "FetchContent_Declare" in text)
    Path("CMakeLists.txt").write_text(project)
    shutil.copy(SOURCE / "examples/suite/histogram_faults.cu", tmp_path)
    # Such a project needs none of the program's libraries.
    libraries = ("CLI11", "fmt", "nlohmann_json", "pugixml", "benchmark", "PkgConfig")
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in libraries]
    succeed(
        "cmake", "-GNinja", "-B", "build", f"-DCUFAULT_URL={git_url}", *toolkit_settings(), *hidden
    )
    succeed("cmake", "--build", "build")
    exit_code, outcomes = ctest("build", ALLOWED)
    assert (exit_code, sorted(outcomes.values())) == (0, ["Passed"] * 2 + ["Skipped"] * 3)

    assert not list(Path("build").rglob("libcufault_ops.a"))
    succeed("cmake", "--install", "build", "--prefix", "theirs")
    assert not Path("theirs").exists()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_report_package(installed, git_url, source):
    pip = (sys.executable, "-m", "pip")
    if source == "wheel":
        succeed(*pip, "wheel", *OFFLINE, installed / "share/cufault/reports")
        (requirement,) = Path().glob("cufault-*+report-*.whl")
    else:
        requirement = f"git+{git_url}#subdirectory=reports"
    succeed(*pip, "install", *OFFLINE, "--target", "site", requirement)
    site = Path("site").absolute()
    (licence,) = site.rglob("LICENSE")
    assert licence.read_text() == (SOURCE / "LICENSE").read_text()

    env = environment(PATH=str(site / "bin"), PYTHONPATH=str(site))
    done = execute(
        installed / "bin/cufault", "report", save("run.json", run_record()), "-o", "-", env=env
    )
    assert done.returncode == 0, done.stderr
    assert "labels/one_based" in done.stdout
