"""Programs whose kernel goes one element past an array: overruns.py PROGRAM ELEMENTS.

Each has a right kernel before and after, and prints whether it saw the error itself.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# The frameworks are slow to import, and each program needs only its own.
# ruff: noqa: PLC0415
# mypy: disable-error-code="import-not-found, untyped-decorator"

SOURCE = Path(__file__).with_name("overrun.cu")
OPERATOR = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>
extern "C" void launch_fill_one_more(float*, int);
TORCH_LIBRARY(overrun, library) {
  library.def("fill", [](at::Tensor values) {
    launch_fill_one_more(values.data_ptr<float>(), values.numel());
  });
}"""


def triton_overrun() -> Callable[[Any], None]:
    from triton_overrun import fill_one_more

    return lambda values: fill_one_more[(len(values) // 256 + 1,)](values, len(values), 256)


def run_in_pytorch(overrun: Callable[[Any], None], size: int) -> None:
    import torch

    values = torch.zeros(size, device="cuda")
    neighbour = torch.zeros(size, device="cuda")
    overrun(values)
    values.add_(neighbour)
    torch.cuda.synchronize()


def triton(size: int) -> None:
    run_in_pytorch(triton_overrun(), size)


def extension(size: int) -> None:
    import torch
    from torch.utils.cpp_extension import load_inline

    load_inline(
        "overrun",
        OPERATOR,
        f'#include "{SOURCE}"',
        extra_cuda_cflags=["-lineinfo"],
        is_python_module=False,
        no_implicit_headers=True,
    )
    run_in_pytorch(torch.ops.overrun.fill, size)


def graph(size: int) -> None:
    import torch

    overrun = triton_overrun()
    overrun(torch.zeros(size + 1, device="cuda")[:size])  # Compiles it.
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        values = torch.zeros(size, device="cuda")
        overrun(values)
        values.add_(torch.ones_like(values))
    captured.replay()
    torch.cuda.synchronize()


def cupy(size: int) -> None:
    import cupy as cp

    kernel = cp.RawKernel(f'#include "{SOURCE}"', "fill_one_more", options=("-lineinfo",))
    values = cp.zeros(size, dtype=cp.float32)
    neighbour = cp.zeros(size, dtype=cp.float32)
    kernel((size // 256 + 1,), (256,), (values, cp.int32(size)))
    values += neighbour
    cp.cuda.Device().synchronize()


if __name__ == "__main__":
    programs = {each.__name__: each for each in (triton, extension, graph, cupy)}
    try:
        programs[sys.argv[1]](int(sys.argv[2]))
    except RuntimeError as error:
        if "illegal memory access" not in str(error):
            raise
        print("the program saw the error")
