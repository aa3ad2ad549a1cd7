"""Gives each process its role.

The pytest that the user started is the *controller*. It collects and reports as usual, but hands
each test to a *worker*: another pytest, under cufault's shim, that it replaces when a test has
broken it.
"""

import argparse
from collections.abc import Generator

import pytest

from . import child, options
from .controller import Controller
from .injection import cuda_inject
from .summary import Summary
from .worker import Worker

__all__ = ["cuda_inject"]

ROLE = pytest.StashKey[Controller | Worker | child.SingleTest]()


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_to(parser)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """Comes before conftest.py imports a framework, and before pytest captures any output."""
    take_role(early_config, early_config.known_args_namespace)
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    """Comes before xdist or any other plugin acts on the options."""
    if ROLE not in config.stash:  # A conftest.py has loaded this plugin.
        take_role(config, config.option)
    config.stash[ROLE].prepare()
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{options.MARKER}(*errors): the test must end its CUDA context with one of these errors, "
        "or with any if none is given. It runs in a process of its own.",
    )
    if config.option.cufault and isinstance(config.stash.get(ROLE, None), Controller):
        config.pluginmanager.register(Summary(config))


def take_role(config: pytest.Config, given: argparse.Namespace) -> None:
    role: Controller | Worker | child.SingleTest
    if given.cufault_worker:
        role = Worker(config, given)
    elif given.cufault_only:
        role = child.SingleTest(config, given.cufault_only)
    else:
        role = Controller(config, given)
    config.stash[ROLE] = role
    config.pluginmanager.register(role)
