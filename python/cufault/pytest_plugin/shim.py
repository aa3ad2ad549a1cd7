"""Requests to the shim that cufault has preloaded into this process.

Some builds of Python lack ctypes, and every pytest imports this module.
"""

# ruff: noqa: PLC0415

import functools
from collections.abc import Callable
from dataclasses import dataclass


class ShimError(Exception):
    """The shim refused a request, or is not there."""


@functools.cache
def entry_point() -> Callable[[bytes, bytes], bytes]:
    import ctypes

    try:
        function = ctypes.CDLL(None).cufault_request
    except AttributeError:
        raise ShimError(
            "the test must name the fixture as an argument, or run under --cufault"
        ) from None
    function.restype = ctypes.c_char_p
    return function


def request(verb: str, argument: str = "") -> dict[str, str]:
    lines = entry_point()(verb.encode(), argument.encode()).decode(errors="replace").splitlines()
    answer = dict(line.split("=", 1) for line in lines)
    if "refusal" in answer:
        raise ShimError(answer["refusal"])
    return answer


@dataclass(frozen=True)
class GpuState:
    """The counts are since the worker began. The last three include its child processes."""

    error: str | None = None  # The sticky error of any context.
    is_capturing: bool = False  # If so, nothing was waited for: a wait would end the capture.
    launches: int = 0
    findings: int = 0
    guarded: int = 0  # Allocations with guard pages or redzones.
    gaps: int = 0  # Allocations and pools in which an overrun would go unseen.


def check() -> GpuState:
    """Waits for every context that this process has. It makes none."""
    answer = request("check")
    counts = {
        name: int(answer.get(name, 0)) for name in ("launches", "findings", "guarded", "gaps")
    }
    return GpuState(answer.get("error"), "capturing" in answer, **counts)


def has_driver() -> bool:
    """Loading the library does not start CUDA."""
    import ctypes

    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True
