"""The faulty Triton kernel of overruns.py."""

# Triton reads annotations as types of its own.
# mypy: disable-error-code="import-not-found, untyped-decorator, no-untyped-def"

import triton
import triton.language as tl


@triton.jit
def fill_one_more(values, size, block: tl.constexpr):
    index = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(values + index, 1.0, mask=index <= size)  # overrun
