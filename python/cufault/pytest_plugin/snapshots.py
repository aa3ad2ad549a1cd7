"""Keeps syrupy from deleting the snapshots of tests that ran in another process."""

import pytest


def keep_unused_snapshots(config: pytest.Config) -> None:
    if (session := getattr(config, "_syrupy", None)) is not None:
        vars(config.option).update(disable_unused_snapshots=True, warn_unused_snapshots=True)
        session.remove_unused_snapshots = lambda **_: None  # Older versions cannot disable it.
