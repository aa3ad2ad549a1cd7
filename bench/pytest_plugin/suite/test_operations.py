"""PyTorch's operations on the GPU, against the same in double precision on the CPU."""

# mypy: disable-error-code="import-not-found"

from collections.abc import Callable
from typing import Any

import pytest
import torch
from torch.nn import functional

TOLERANCES = {"float32": 1e-3, "float16": 2e-2, "bfloat16": 1e-1}
each_type = pytest.mark.parametrize("dtype", TOLERANCES)
each_shape = pytest.mark.parametrize("shape", [(257, 129), (2048, 2048)], ids=str)


def random(*shape: int, dtype: str = "float32") -> Any:
    return torch.randn(shape, device="cuda").to(getattr(torch, dtype))


def check(operation: Callable[..., Any], *inputs: Any) -> None:
    tolerance = TOLERANCES[str(inputs[0].dtype).removeprefix("torch.")]
    on_host = [each.cpu().double() if each.is_floating_point() else each.cpu() for each in inputs]
    actual, expected = operation(*inputs).cpu().double(), operation(*on_host)
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)


@each_type
@each_shape
@pytest.mark.parametrize(
    "name", ["relu", "gelu", "silu", "elu", "softplus", "mish", "hardtanh", "logsigmoid"]
)
def test_activation(name: str, shape: tuple[int, int], dtype: str) -> None:
    check(getattr(functional, name), random(*shape, dtype=dtype))


@each_type
@each_shape
@pytest.mark.parametrize("name", ["mean", "amax", "logsumexp", "std"])
def test_reduction(name: str, shape: tuple[int, int], dtype: str) -> None:
    check(lambda values: getattr(torch, name)(values, dim=1), random(*shape, dtype=dtype))


def test_faulty_index(faulty: bool) -> None:
    values = torch.arange(8.0, device="cuda")
    indices = torch.tensor([1, 8 if faulty else 7], device="cuda")
    assert values[indices].tolist() == [1, 7]


@each_type
@pytest.mark.parametrize("size", [63, 512, 1000, 2048])
def test_product(size: int, dtype: str) -> None:
    check(
        torch.matmul, random(size, size, dtype=dtype) / size**0.5, random(size, size, dtype=dtype)
    )


@pytest.mark.parametrize("channels", [16, 64])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("width", [1, 3, 5])
def test_convolution_gradient(width: int, stride: int, channels: int) -> None:
    def gradient(images: Any, weights: Any) -> Any:
        images = images.detach().requires_grad_()
        functional.conv2d(images, weights, stride=stride).square().sum().backward()
        return images.grad

    weights = random(channels, channels, width, width) / (channels * width)
    check(gradient, random(8, channels, 56, 56), weights)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize("length", [128, 512, 1024])
def test_attention(length: int, is_causal: bool, dtype: str) -> None:
    check(
        lambda *inputs: functional.scaled_dot_product_attention(*inputs, is_causal=is_causal),
        *(random(2, 8, length, 64, dtype=dtype) for _ in range(3)),
    )


@each_type
@pytest.mark.parametrize("rows", [1, 100, 4096, 30000])
def test_embedding(rows: int, dtype: str) -> None:
    check(
        lambda table, indices: functional.embedding(indices, table),
        random(rows, 256, dtype=dtype),
        torch.randint(rows, (16, 512), device="cuda"),
    )
