"""The whole plugin under a pytest that is too old: it refuses to be used, and says why."""

import pytest

REASON = f"cufault's plugin needs pytest 8 or later, but this is pytest {pytest.__version__}"


def pytest_load_initial_conftests(args: list[str]) -> None:
    if any(argument.startswith("--cufault") for argument in args):
        raise pytest.UsageError(REASON)


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("cuda_fault") or "cuda_inject" in getattr(item, "fixturenames", ()):
        pytest.fail(REASON, pytrace=False)
