"""These tests run the tarball on a real GPU, and need no Python package but pytest."""

import os

import pytest
from programs import environment, run, unpack_tarball

CTEST_SKIP = 77


@pytest.fixture(scope="session")
def cufault(tmp_path_factory):
    return unpack_tarball(tmp_path_factory.mktemp("unpacked") / "cufault") / "bin/cufault"


@pytest.fixture(scope="session")
def run_on_gpu(cufault):
    def run_checked(*arguments):
        done = run(*arguments, program=cufault, env=environment())
        if not done.record["complete"]:
            pytest.exit(f"Nothing more may run on this GPU:\n{done.console}", returncode=4)
        return done

    return run_checked


@pytest.fixture(scope="session", autouse=True)
def _gpu(run_on_gpu):
    problem = run_on_gpu("init/no_driver").record["environment"]["gpu_problem"]
    if problem:
        allowed = os.environ.get("CUFAULT_ALLOW_NO_GPU") == "1"
        pytest.exit(f"No GPU: {problem}", returncode=CTEST_SKIP if allowed else 3)
