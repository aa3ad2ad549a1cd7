"""The kernels of test_triton.py. None has a loop."""

# Triton reads annotations as types of its own.
# mypy: disable-error-code="import-not-found, untyped-decorator, no-untyped-def"

import triton
import triton.language as tl


@triton.jit
def add(left, right, output, size, block: tl.constexpr):
    index = tl.program_id(0) * block + tl.arange(0, block)
    inside = index < size
    tl.store(output + index, tl.load(left + index, inside) + tl.load(right + index, inside), inside)


@triton.jit
def softmax(values, output, width, block: tl.constexpr):
    column = tl.arange(0, block)
    index = tl.program_id(0) * width + column
    row = tl.load(values + index, column < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(output + index, powers / tl.sum(powers, 0), column < width)


@triton.jit
def rms_norm(values, output, width, block: tl.constexpr):
    column = tl.arange(0, block)
    index = tl.program_id(0) * width + column
    row = tl.load(values + index, column < width, other=0.0)
    tl.store(output + index, row / tl.sqrt(tl.sum(row * row, 0) / width + 1e-6), column < width)


@triton.jit
def store_at(values, offset):
    tl.store(values + offset, 1.0)  # illegal address


@triton.jit
def load_word(octets, offset, output):
    word = tl.load((octets + offset).to(tl.pointer_type(tl.int32)))  # misaligned address
    tl.store(output, word)
