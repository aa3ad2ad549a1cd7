"""cufault::ops against PyTorch and torchvision, on random shapes and values."""

import ctypes
import random

import pytest
from programs import SUITES

TYPES = ["float32", "float16", "bfloat16", "int32", "int64"]
REDUCTIONS = ["none", "sum", "mean"]

pytestmark = [pytest.mark.parametrize("real", TYPES[:3]), pytest.mark.parametrize("seed", range(8))]


class Passed(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("rank", ctypes.c_int),
        ("type", ctypes.c_int),
    )


def run_operation(name, *tensors, option=0):
    passed = (Passed * len(tensors))()
    for slot, tensor in zip(passed, tensors, strict=True):
        slot.data, slot.rank = tensor.data_ptr(), tensor.dim()
        slot.shape = (ctypes.c_int64 * tensor.dim())(*tensor.shape)
        slot.type = TYPES.index(str(tensor.dtype).removeprefix("torch."))
    library = ctypes.CDLL(str(SUITES / "libops_for_python.so"))
    arguments = (ctypes.c_size_t(len(tensors)), ctypes.c_double(option))
    assert library.run_operation(name.encode(), passed, *arguments) == 0


@pytest.fixture
def torch(seed):
    torch = pytest.importorskip("torch")
    torch.manual_seed(seed)
    random.seed(seed)
    with torch.device("cuda"):
        yield torch


@pytest.fixture
def dtype(torch, real):
    return getattr(torch, real)


@pytest.fixture
def index_type(torch, seed):
    return torch.int32 if seed % 2 else torch.int64


def size_up_to(limit):
    return round(limit ** random.random())


def test_cross_entropy(torch, dtype, index_type):
    rows, classes = size_up_to(2000), size_up_to(60_000)
    logits = (4 * torch.randn(rows, classes)).to(dtype)
    labels = torch.randint(classes, (rows,)).masked_fill(torch.rand(rows) < 0.1, -100)
    for number, reduction in enumerate(REDUCTIONS):
        expected = torch.nn.functional.cross_entropy(logits.float(), labels, reduction=reduction)
        loss = torch.empty_like(expected)
        run_operation("cross_entropy", logits, labels.to(index_type), loss, option=number)
        torch.testing.assert_close(loss, expected, rtol=1e-5, atol=1e-5, equal_nan=True)


def test_binary_cross_entropy(torch, dtype):
    inputs, targets = torch.rand(2, size_up_to(1000), size_up_to(5000)).to(dtype)
    for number, reduction in enumerate(REDUCTIONS):
        expected = torch.nn.functional.binary_cross_entropy(
            inputs.float(), targets.float(), reduction=reduction
        )
        loss = torch.empty_like(expected)
        run_operation("binary_cross_entropy", inputs, targets, loss, option=number)
        torch.testing.assert_close(loss, expected, rtol=1e-5, atol=1e-6)


def test_gather(torch, dtype, index_type):
    data = torch.randn([size_up_to(60) for _ in range(random.randint(1, 4))]).to(dtype)
    axis = random.randrange(data.dim())
    indices = torch.randint(-data.shape[axis], data.shape[axis], (size_up_to(20), size_up_to(20)))
    expected = data[(slice(None),) * axis + (indices,)].contiguous()
    output = torch.empty_like(expected)
    run_operation("gather", data, indices.to(index_type), output, option=axis)
    assert torch.equal(output, expected)


def test_index_add(torch, dtype, index_type):
    data = torch.randn([size_up_to(100) for _ in range(random.randint(1, 3))]).to(dtype)
    axis = random.randrange(data.dim())
    # Each index once, so that the order of the additions cannot matter.
    indices = torch.randperm(data.shape[axis])[: size_up_to(data.shape[axis])].to(index_type)
    source = torch.randn_like(data.index_select(axis, indices))
    expected = data.index_add(axis, indices, source)
    run_operation("index_add", data, indices, source, option=axis)
    assert torch.equal(data, expected)


def test_batch_norm(torch, dtype):
    shape = [2 + size_up_to(30), size_up_to(100), size_up_to(40), size_up_to(40)]
    values = (1 + 2 * torch.randn(shape)).to(dtype)
    weight, bias, mean, variance = torch.rand(4, shape[1])
    running = torch.stack([mean, variance])
    expected = torch.nn.functional.batch_norm(values.float(), *running, weight, bias, training=True)
    output = torch.empty_like(values)
    run_operation("batch_norm", values, output, weight, bias, mean, variance)
    torch.testing.assert_close(output, expected.to(dtype))
    torch.testing.assert_close(torch.stack([mean, variance]), running)


def test_nms(torch, dtype, index_type):
    nms = pytest.importorskip("torchvision.ops").nms
    count, threshold = 10 * size_up_to(1000), random.uniform(0.1, 0.9)
    corners = 400 * torch.rand(count, 2)
    boxes = torch.cat([corners, corners + 150 * torch.rand(count, 2)], dim=1).to(dtype)
    scores = torch.rand(count).to(dtype)
    kept, size = torch.empty(count, dtype=index_type), torch.empty((), dtype=index_type)
    run_operation("nms", boxes, scores, kept, size, option=threshold)
    assert kept[:size].tolist() == nms(boxes.float(), scores.float(), threshold).tolist()
