"""Right programs, which the fence must leave right and not blame: healthy.py PROGRAM."""

import sys
import tempfile
from typing import Any

# The frameworks are slow to import, and each program needs only its own.
# ruff: noqa: PLC0415
# mypy: disable-error-code="import-not-found"


def small_model() -> Any:
    import torch
    from torch import nn

    torch.manual_seed(0)
    return nn.Sequential(
        nn.Linear(100, 333), nn.GELU(), nn.LayerNorm(333), nn.Linear(333, 7)
    ).cuda()


def train_compiled(mode: str) -> None:
    import torch

    model = small_model()
    compiled = torch.compile(model, mode=mode)
    for _ in range(4):
        inputs = torch.randn(50, 100, device="cuda")
        loss = compiled(inputs).square().mean()
        loss.backward()
        torch.testing.assert_close(loss, model(inputs).square().mean())
        model.zero_grad()


def compiled() -> None:
    train_compiled("default")


def compiled_graphs() -> None:
    train_compiled("reduce-overhead")


def captured_graph() -> None:
    import torch

    model = torch.cuda.make_graphed_callables(small_model(), (torch.randn(50, 100).cuda(),))
    eager = small_model()
    for size in range(1, 5):
        inputs = torch.randn(50, 100, device="cuda")
        # These would take the graph's temporaries, if its memory were reused.
        others = [torch.full((50, 333), size, device="cuda", dtype=torch.float) for _ in range(9)]
        for each in (model, eager):
            each.zero_grad()
            each(inputs).square().mean().backward()
        torch.testing.assert_close(model[0].weight.grad, eager[0].weight.grad)
        torch.testing.assert_close(torch.stack(others).mean().item(), float(size))


def data_loader() -> None:
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    model = small_model()
    loader = DataLoader(TensorDataset(torch.randn(500, 100)), 32, num_workers=2, pin_memory=True)
    for _ in range(2):
        for (inputs,) in loader:
            model(inputs.cuda(non_blocking=True)).sum().backward()
    torch.testing.assert_close(model[3].bias.grad.cpu(), torch.full((7,), 1000.0))


def two_streams() -> None:
    """Each tensor is freed while the side stream, which lags, has yet to read it."""
    import torch

    side = torch.cuda.Stream()
    sums = torch.zeros(200, device="cuda")
    for index in range(200):
        values = torch.full((100_000 + index % 7,), float(index), device="cuda")
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(200_000)
            sums[index] = values.max() + values.min()
        values.record_stream(side)
    torch.cuda.synchronize()
    torch.testing.assert_close(sums.cpu(), 2 * torch.arange(200.0))


def changing_shapes() -> None:
    """Sizes that never repeat, and the libraries that take workspaces of odd sizes."""
    import torch

    torch.manual_seed(0)
    for size in range(33, 400, 19):
        matrix = torch.randn(size, size, dtype=torch.double) + size * torch.eye(size)
        images, weights = torch.randn(3, 5, size, 21).double(), torch.randn(7, 5, 3, 3).double()
        for compute, inputs in (
            (torch.linalg.inv, [matrix]),
            (torch.fft.rfft2, [matrix]),
            (lambda each: each.relu().to_sparse_csr() @ each, [matrix]),
            (lambda each: each.flatten().sort().values.cumsum(0), [matrix]),
            (torch.nn.functional.conv2d, [images, weights]),
        ):
            on_gpu = compute(*(each.cuda() for each in inputs))
            torch.testing.assert_close(on_gpu.cpu(), compute(*inputs))
        half = matrix.cuda().half()
        torch.nn.functional.linear(half, half, half[0].clone())
        torch.nn.functional.conv2d(images.cuda().half(), weights.cuda().half())
    torch.cuda.synchronize()


def nccl() -> None:
    import torch
    import torch.distributed as dist

    with tempfile.TemporaryDirectory() as folder:
        dist.init_process_group("nccl", f"file://{folder}/store", rank=0, world_size=1)
        model = torch.nn.parallel.DistributedDataParallel(small_model())
        for _ in range(5):
            model(torch.randn(50, 100, device="cuda")).sum().backward()
        gradient = model.module[3].bias.grad
        dist.all_reduce(gradient)
        torch.testing.assert_close(gradient.cpu(), torch.full((7,), 250.0))
        dist.destroy_process_group()


def jax() -> None:
    import jax
    import jax.numpy as jnp
    import numpy as np

    def loss(weights: Any, inputs: Any) -> Any:
        for layer in weights:
            inputs = jnp.tanh(inputs @ layer)
        return jnp.mean(inputs**2)

    weights = [jnp.eye(101) for _ in range(6)]
    inputs = jax.random.normal(jax.random.key(0), (50, 101))
    step = jax.jit(jax.value_and_grad(loss))
    for _ in range(20):
        value, gradients = step(weights, inputs)
        np.testing.assert_allclose(value, loss(weights, inputs), rtol=1e-2)
        weights = [each - 0.1 * change for each, change in zip(weights, gradients, strict=True)]


def cupy() -> None:
    import cupy as cp
    import numpy as np

    for pool in (None, cp.cuda.MemoryPool(), cp.cuda.MemoryPool(cp.cuda.malloc_managed)):
        cp.cuda.set_allocator(pool and pool.malloc)
        for size in (3, 1000, 1001, 300_000):
            values = cp.arange(size, dtype=cp.float64)
            np.testing.assert_allclose((2 * values).sum().get(), size * (size - 1))


PROGRAMS = {
    each.__name__: each
    for each in (
        compiled,
        compiled_graphs,
        captured_graph,
        data_loader,
        two_streams,
        changing_shapes,
        nccl,
        jax,
        cupy,
    )
}

if __name__ == "__main__":
    PROGRAMS[sys.argv[1]]()
