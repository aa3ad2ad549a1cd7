#!/usr/bin/env python3
"""cufault's benchmarks, with PyTorch as two more variants: `eager` and `compiled`.

Run it with `cufault bench --suite pytorch`, where python3 has torch and torchvision. It loads the
benchmarks' library, which calls back for each launch; support/rivals.hpp has the other side.
"""

import ctypes
import functools
import importlib
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

NMS_THRESHOLD = 0.5
TORCH_TYPES = {
    b"fp32": "float32",
    b"fp16": "float16",
    b"bf16": "bfloat16",
    b"int32": "int32",
    b"int64": "int64",
}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("type", ctypes.c_char_p),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("rank", ctypes.c_int),
    )


class Problem(ctypes.Structure):
    _fields_ = (
        ("operation", ctypes.c_char_p),
        ("tensors", ctypes.POINTER(Tensor)),
        ("tensor_count", ctypes.c_int),
        ("axis", ctypes.c_int),
        ("stream", ctypes.c_void_p),
    )


Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p, ctypes.POINTER(Problem))


class DeviceBytes:
    """Memory that the library owns, in the form in which PyTorch takes it without a copy."""

    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "data": (address, False),
            "shape": (size,),
            "typestr": "|u1",
            "version": 2,
        }


@functools.cache
def load_torch() -> Any:
    """Only when a variant needs it: the import takes seconds, and most requests need none."""
    # Otherwise a pool of compiler processes starts up beside the timing.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    return importlib.import_module("torch")


def borrow(tensor: Tensor) -> Any:
    torch = load_torch()
    dtype = getattr(torch, TORCH_TYPES[tensor.type])
    shape = torch.Size(tensor.shape[: tensor.rank])
    memory = DeviceBytes(tensor.data, shape.numel() * dtype.itemsize)
    # Detached, so that the compiler sees a plain tensor and not a view of bytes.
    return torch.as_tensor(memory, device="cuda").view(dtype).view(shape).detach()


def operation_named(name: str, axis: int) -> Callable[..., Any]:
    """A function of the output and the inputs. Only index_add uses the output that it is given."""
    functional = load_torch().nn.functional
    if name == "nms":
        nms = importlib.import_module("torchvision.ops").nms
        return lambda _, boxes, scores: nms(boxes, scores, NMS_THRESHOLD)
    operations: dict[str, Callable[..., Any]] = {
        "cross_entropy": lambda _, *inputs: functional.cross_entropy(*inputs),
        "binary_cross_entropy": lambda _, *inputs: functional.binary_cross_entropy(*inputs),
        "gather": lambda _, data, indices: data.index_select(axis, indices.view(-1)),
        "index_add": lambda data, indices, source: data.index_add_(axis, indices, source),
        "batch_norm": lambda _, *inputs: functional.batch_norm(*inputs, training=True),
    }
    return operations[name]


class Rival:
    """One of the two variants, for the one benchmark that this process times."""

    def __init__(self, variant: bytes, problem: Problem) -> None:
        torch = load_torch()
        torch.set_grad_enabled(False)
        torch.cuda.set_stream(torch.cuda.ExternalStream(problem.stream))
        tensors = problem.tensors[: problem.tensor_count]
        *self.inputs, self.output, self.expected = map(borrow, tensors)
        self.operation = operation_named(problem.operation.decode(), problem.axis)
        if variant == b"compiled":
            self.operation = torch.compile(self.operation, dynamic=False)
        self.result: Any = None

    def launch(self) -> None:
        self.result = (
            None  # Freed first, so that each launch writes to the same memory, as ours do.
        )
        self.result = self.operation(self.output, *self.inputs)

    def is_right(self) -> bool:
        torch = load_torch()
        if not self.result.is_floating_point():  # NMS, whose expected list ends in -1s.
            return bool(torch.equal(self.result, self.expected[self.expected >= 0]))
        # PyTorch's loss has its input's type, and it sums a long batch in float32.
        tolerance = max(1e-4, 2 * torch.finfo(self.result.dtype).eps)
        result = self.result.float().view(self.expected.shape)
        return bool(torch.allclose(result, self.expected.float(), tolerance, tolerance))


def load_benchmarks() -> ctypes.CDLL:
    """PyTorch will share the C++ runtime, so the package's is used only if the node's is older."""
    folder = Path(__file__).resolve().parent
    library = str(folder / "libcufault_benchmarks.so")
    try:
        return ctypes.CDLL(library)
    except OSError:
        for name in sorted(folder.glob("runtime/*")):  # libgcc first, since libstdc++ needs it.
            ctypes.CDLL(str(name))
        return ctypes.CDLL(library)


def main() -> int:
    rivals: dict[bytes, Rival] = {}

    def answer(action: bytes, variant: bytes, problem: Any) -> int:
        try:
            if variant not in rivals:
                rivals[variant] = Rival(variant, problem.contents)
            if action == b"check":
                return 0 if rivals[variant].is_right() else 1
            rivals[variant].launch()
        except Exception:  # It cannot pass through C.
            traceback.print_exc()
            return 2
        return 0

    library = load_benchmarks()
    arguments = (ctypes.c_char_p * len(sys.argv))(*map(os.fsencode, sys.argv))
    return int(library.cufault_benchmarks_main(len(arguments), arguments, Callback(answer)))


if __name__ == "__main__":
    # The library has freed the stream and the memory that PyTorch would touch as it shuts down.
    os._exit(main())
