"""Starting another pytest that collects the same tests, but leaves the reporting to this one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from .keys import ItemIndex, file_of
from .snapshots import keep_unused_snapshots

# What only the controller may do. Some are options of other plugins.
CHILD_OPTIONS: dict[str, object] = {
    "basetemp": None,
    "cacheclear": False,
    "cov_append": True,
    "cov_fail_under": 0,
    "cov_report": {},
    "dist": "no",
    "distload": False,
    "htmlpath": None,
    "log_file_mode": "a",
    "looponfail": False,
    "maxfail": 0,
    "numprocesses": 0,
    "pastebin": None,
    "report_log": None,
    "trace": False,
    "usepdb": False,
    "xmlpath": None,
}
CHILD_VARIABLE = "CUFAULT_PYTEST_WORKER"
CACHE_WRITERS = ("lfplugin", "nfplugin", "stepwiseplugin")


def basetemp_of(config: pytest.Config) -> Path | None:
    factory: pytest.TempPathFactory | None = getattr(config, "_tmp_path_factory", None)
    return factory.getbasetemp() if factory else None


def random_seed_of(config: pytest.Config) -> int | None:
    """pytest-randomly's, which the header shows. Each child would otherwise draw its own."""
    seed = getattr(config.option, "randomly_seed", None)
    return seed if isinstance(seed, int) else None


class Invocation:
    """How this pytest was started, before any conftest.py changed its path or its environment."""

    def __init__(self, config: pytest.Config) -> None:
        self.directory = config.invocation_params.dir
        self.environment = dict(os.environ)
        self._arguments = list(config.invocation_params.args)
        for plugin in config.invocation_params.plugins or ():
            if isinstance(plugin, str):
                self._arguments[:0] = ["-p", plugin]
        # With -m, the working directory could hide an installed package of the same name.
        is_on_path = sys.path[0] in ("", str(self.directory))
        self._main = ["-m", "pytest"] if is_on_path else [f"{pytest.__path__[0]}/__main__.py"]

    def command(self, *flags: str) -> list[str]:
        """The flags come last, where they override the user's."""
        given = self._arguments
        end = given.index("--") if "--" in given else len(given)
        python_flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        return [sys.executable, *python_flags, *self._main, *given[:end], *flags, *given[end:]]


class Child:
    """The plugin that every child pytest has."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.files: set[Path] | None = None
        self._items = ItemIndex()
        os.environ[CHILD_VARIABLE] = "1"
        vars(config.known_args_namespace).update(CHILD_OPTIONS)  # pytest-cov reads these.

    def prepare(self) -> None:
        vars(self.config.option).update(CHILD_OPTIONS)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self.files is None or any(file.is_relative_to(collection_path) for file in self.files):
            return None
        return True

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._items.add(item)

    def pytest_collection_finish(self) -> None:
        keep_unused_snapshots(self.config)
        for name in CACHE_WRITERS:
            if self.config.pluginmanager.has_plugin(name):
                self.config.pluginmanager.unregister(name=name)


class SingleTest(Child):
    """Runs one test in the usual way, for `cufault shake`."""

    def __init__(self, config: pytest.Config, key: str) -> None:
        super().__init__(config)
        self.files = {file_of(key)}
        self._key = key

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:  # A plugin may have made some of its own.
            self._items.add(item)
        found = self._items.find(self._key)
        items[:] = [found] if found else []
