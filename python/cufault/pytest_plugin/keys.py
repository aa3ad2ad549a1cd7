"""Names a test so that every process finds the same one."""

import contextlib
import hashlib
import re
from pathlib import Path

import pytest

KEY = pytest.StashKey[str]()
MAX_DEPTH = 4
MAX_ELEMENTS = 32


def describe(value: object, depth: int = 0) -> str:
    """A parameter's value, as far as it is cheap to get and alike in every process."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        elements = value[:MAX_ELEMENTS] if depth < MAX_DEPTH else ()
        return f"({', '.join(describe(each, depth + 1) for each in elements)})"
    with contextlib.suppress(Exception):
        if not hasattr(value, "shape"):  # Printing a tensor would wait for the GPU.
            return re.sub(r" at 0x[0-9a-f]+", "", repr(value))
    return ""


def key_of(item: pytest.Item) -> str:
    """Its names, since plugins rewrite node IDs, and a digest of its function and parameters."""
    if KEY not in item.stash:
        nodes = [node for node in item.listchain() if not isinstance(node, pytest.Directory)]
        names = [str(item.path), *(node.name for node in nodes[2:])]  # Not the session or the file.
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        call = describe([*names[:-1], getattr(item, "originalname", item.name), parameters])
        digest = hashlib.blake2b(call.encode(errors="replace"), digest_size=6).hexdigest()
        item.stash[KEY] = f"{'::'.join(names)}@{digest}"
    return item.stash[KEY]


def file_of(key: str) -> Path:
    return Path(key.partition("::")[0])


class ItemIndex:
    """Parameters that come from a set are in another order in each process, so that an ID such as
    `case0` has another value. The value then decides."""

    def __init__(self) -> None:
        self._items: dict[str, pytest.Item] = {}

    def add(self, item: pytest.Item) -> None:
        for name in self._names_in(key_of(item)):
            self._items[name] = item

    def find(self, key: str) -> pytest.Item | None:
        return next(filter(None, map(self._items.get, self._names_in(key))), None)

    @staticmethod
    def _names_in(key: str) -> tuple[str, str, str]:
        names, _, digest = key.rpartition("@")
        return key, digest, names
