"""The Triton kernel of mistakes.py."""

# Triton reads annotations as types of its own.
# mypy: disable-error-code="import-not-found, untyped-decorator, no-untyped-def"

import triton
import triton.language as tl


@triton.jit
def double(values, output, size, block: tl.constexpr):
    index = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(output + index, 2 * tl.load(values + index, index < size), index < size)
