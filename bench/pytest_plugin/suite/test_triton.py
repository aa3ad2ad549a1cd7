"""Triton's kernels against PyTorch on the CPU."""

# mypy: disable-error-code="import-not-found"

from typing import Any

import pytest
import torch
import triton
import triton_kernels as kernels

each_width = pytest.mark.parametrize("width", [100, 512, 1000, 2048, 4096])


def by_rows(kernel: Any, values: Any) -> Any:
    rows, width = values.shape
    output = torch.empty_like(values)
    kernel[(rows,)](values, output, width, block=triton.next_power_of_2(width))
    return output.cpu()


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("size", [5**power for power in range(1, 11)])
def test_add(size: int, dtype: str) -> None:
    left, right = (torch.randn(size, device="cuda").to(getattr(torch, dtype)) for _ in range(2))
    output = torch.empty_like(left)
    kernels.add[(triton.cdiv(size, 1024),)](left, right, output, size, block=1024)
    torch.testing.assert_close(output.cpu(), left.cpu() + right.cpu())


def test_faulty_store_that_is_never_waited_for(faulty: bool) -> None:
    values = torch.zeros(16, device="cuda")
    kernel = kernels.store_at[(1,)](values, -(2**40) if faulty else 0)
    assert kernel.name == "store_at"


@each_width
@pytest.mark.parametrize("rows", [1, 64, 1000, 2048])
def test_softmax(rows: int, width: int) -> None:
    values = torch.randn(rows, width, device="cuda")
    torch.testing.assert_close(by_rows(kernels.softmax, values), values.cpu().softmax(1))


def test_faulty_alignment(faulty: bool) -> None:
    octets = torch.ones(16, dtype=torch.uint8, device="cuda")
    output = torch.zeros(1, dtype=torch.int32, device="cuda")
    kernels.load_word[(1,)](octets, 2 if faulty else 4, output)
    assert output.item() == int.from_bytes(b"\1\1\1\1", "little")


@each_width
@pytest.mark.parametrize("rows", [1, 1000, 2048])
def test_rms_norm(rows: int, width: int) -> None:
    values = torch.randn(rows, width, device="cuda")
    expected = torch.nn.functional.rms_norm(values.cpu(), (width,), eps=1e-6)
    torch.testing.assert_close(by_rows(kernels.rms_norm, values), expected, rtol=1e-4, atol=1e-4)
