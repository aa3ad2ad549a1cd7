"""The `cuda_inject` fixture."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import pytest

from . import shim


@dataclass
class Injection:
    """What the rules did, in all. The counts are known once the block has ended."""

    matched: int = 0
    fired: int = 0


@contextmanager
def inject(*rules: str) -> Iterator[Injection]:
    __tracebackhide__ = True
    try:
        shim.request("begin-inject", "\n".join(rules))
    except shim.ShimError as error:
        raise ValueError(f"cuda_inject: {error}") from None
    injection = Injection()
    unfired = []
    try:
        yield injection
    finally:
        counts = shim.request("end-inject")
        for index, rule in enumerate(rules):
            matched, fired = (int(counts[f"{name}.{index}"]) for name in ("matched", "fired"))
            injection.matched += matched
            injection.fired += fired
            if not fired:
                unfired.append(f"{rule!r} never fired (matching calls: {matched})")
    if unfired:
        pytest.fail(f"cuda_inject: {'; '.join(unfired)}")


@pytest.fixture(scope="session")
def cuda_inject() -> Callable[..., AbstractContextManager[Injection]]:
    """Applies rules of `cufault inject` to a block: `with cuda_inject("alloc:size=1M.."): ...`.

    The test fails if a rule never fires.
    """
    return inject
