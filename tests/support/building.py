"""Builds and tests a user's project with the toolkit that cufault was built with."""

import re
from pathlib import Path

from programs import BUILD, SOURCE, environment, execute, without_gpu

ALLOWED = without_gpu(CUFAULT_ALLOW_NO_GPU="1")


def succeed(*command):
    done = execute(*command, env=environment())
    assert done.returncode == 0, done.stdout + done.stderr


def cached(name):
    return re.search(rf"(?m)^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text())[1]


def toolkit_root():
    return Path(cached("CMAKE_CUDA_COMPILER")).resolve().parents[1]


def toolkit_settings():
    root = toolkit_root()
    names = ("CMAKE_CUDA_COMPILER", "CMAKE_CUDA_ARCHITECTURES")
    return [f"-DCUDAToolkit_ROOT={root}", *(f"-D{name}={cached(name)}" for name in names)]


def repository_of_source(folder):
    """The URL of a repository of the source as it is now, whether or not that is committed."""
    git = ("git", f"--git-dir={folder}", f"--work-tree={SOURCE}")
    succeed("git", "init", "--bare", "--initial-branch=main", folder)
    succeed(*git, "add", "--all")
    succeed(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All")
    return folder.as_uri()


def ctest(folder, env):
    done = execute("ctest", "--test-dir", folder, env=env)
    outcomes = re.findall(r"Test +#\d+: (\S+) [ .*]+(\w+)", done.stdout)
    return done.returncode, dict(outcomes)
