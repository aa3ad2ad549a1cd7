"""The pytest plugin. docs/guides/pytest.md is its manual, and roles.py is where it starts.

Once it is installed, every pytest loads it, so it must not break one that is too old for it.
"""

import pytest

_IS_SUPPORTED = int(pytest.__version__.split(".")[0]) >= 8  # noqa: PLR2004

pytest_plugins = [f"{__name__}.{'roles' if _IS_SUPPORTED else 'old_pytest'}"]
