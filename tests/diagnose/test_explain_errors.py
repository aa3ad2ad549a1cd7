"""Which lines explain takes for which errors, and which it leaves alone."""

# Lines of logs are kept whole.
# ruff: noqa: E501

import pytest
from explaining import CUBLAS, ILLEGAL, TRIGGERED, assert_line, findings, only, xid_line
from real_logs import names_of

REPORTS = {
    "IllegalAddress": [
        "THCudaCheck FAIL file=THCTensorCopy.cu line=4 error=77 : an illegal memory access was encountered",
        "E cuda_driver.cc:1029] could not synchronize on CUDA context: CUDA_ERROR_ILLEGAL_ADDRESS",
        "[TRT] [E] IExecutionContext::enqueueV3: Error Code 1: Cuda Runtime (an illegal memory access was encountered)",
        "[TRT] [E] Error Code 1: Myelin (Final synchronize failed (cuda error 700))",
        "Check failed: error == cudaSuccess (77 vs. 0)",
        "solver: CUDA call failed with error code 700",
        "numba.cuda.cudadrv.driver.CudaAPIError: [700] Call to cuMemcpyDtoH results in UNKNOWN_CUDA_ERROR",
        "CUDA error at step.cpp:41: 700",
        "Cuda Error in execute: 77",
        "Error Code 1: Myelin (Final synchronize failed (700))",
        "CUDA error: Illegal address in cuCtxSynchronize()",
    ],
    "MemoryAllocation": [
        "ggml_backend_cuda_buffer_type_alloc_buffer: allocating 9216.00 MiB on device 0: cudaMalloc failed: out of memory",
        "CUDA error 2 at ggml-cuda.cu:6301: out of memory",
        "OOM when allocating tensor with shape[64,8] and type float on /device:GPU:0 by allocator GPU_0_bfc",
        "[TRT] [E] 2: [allocator.cpp::allocate::62] Error Code 2: OutOfMemory (no further information)",
        "pycuda._driver.MemoryError: cuMemAlloc failed: out of memory",
        "GPUassert: out of memory main.cu 18",
        "cudaMalloc returned 2",
        "CUDA Error: Out of memory",
        "torch.OutOfMemoryError: Allocation on device",
        "InternalError: Failed copying input tensor: Dst tensor is not initialized.",
        "NCCL WARN Cuda failure 'out of memory'",
    ],
    "InvalidValue": ["blur.cu(77): invalid argument", "CUDA error:\n  invalid argument"],
    "LaunchOutOfResources": ['CUDA error at k.cu:5 code=701(cudaErrorLaunchOutOfResources) "f()"'],
    "InsufficientDriver": [
        "[TRT] [W] CUDA initialization failure with error: 35",
        "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory",
    ],
    "SharedObjectInitFailed": ["failed call to cuInit: UNKNOWN ERROR (303)"],
    "NoDevice": ["cudaGetDeviceCount returned 100", "cudaGetDeviceCount returned 38"],
    "SystemDriverMismatch": ["Failed to initialize NVML: Driver/library version mismatch"],
    "UnsupportedPtxVersion": [
        "CUDA error: the provided PTX was compiled with an unsupported toolchain"
    ],
    "InvalidSource": ["CUDA_ERROR_INVALID_SOURCE: device kernel image is invalid"],
    "DevicesUnavailable": ["CUDA error: all CUDA-capable devices are busy or unavailable"],
    "PriorLaunchFailure": ["unspecified launch failure in prior launch"],
    "InvalidResourceHandle": ["Myelin ([a.cpp:exec:1164] CUDA error 400 launching a kernel.)"],
    "SystemNotReady": ["cuda driver library init failure: 802"],
    "Unknown": ["UserWarning: CUDA unknown error - this may be due to the environment"],
    "NotReady": ["CUDA error: device not ready"],
}

HEALTHY = [
    "",
    "step 700 on cuda:0, error 3, status 200",
    "device=cuda error=12",
    "CUDA top-1 error: 23.4",
    "CUDA error: 0 (no error)",
    "CUDA errors: 2",
    "cudaMemcpy returned 0",
    "cudaGetDeviceCount returned 8",
    "cudaEventQuery returned cudaErrorNotReady",
    "cudaMalloc failed 3 times",
    "    if status == cudaErrorAssert:",
    "cudaError_t status = cudaErrorCheck(x);",
    "make: *** [kernels.cu.o] Error 1",
    "Building the CUDA extension failed with code 127",
    "kernel.cu:3:10: fatal error: 'a.h' file not found",
    "ls: /usr/local/cuda/lib64: operation not permitted",
    "open CUDA cache: Invalid argument",
    "CUDA demo: terminate called after throwing std::invalid_argument",
    "Using CUDA\nmain: invalid argument",
    "Out of memory: Killed process 31 (cuda_app)",
    "CUDA_VISIBLE_DEVICES=0 ./tool: invalid argument",
    "runtime error: load of misaligned address 0x61 for type 'int'",
    "app: main.c:9: main: Assertion `argc > 1' failed.",
    "printf from block: [0,0,0], thread: [1,0,0] value 3",
    "postgres: oldest xid 79",
    "CUDA graphs take more memory. If you are running out of memory, lower the utilisation.",
    "If you run into CUDA out of memory, pass --low-memory",
    "UserWarning: Plan failed with a cudnnException: cudnn_status: CUDNN_STATUS_NOT_SUPPORTED",
    "test_cuda.py::test_cuda_out_of_memory PASSED",
    "test_errors.py::test_cuda_error[1] PASSED",
    "[       OK ] CudaErrorTest.InvalidDeviceOrdinal (0 ms)",
    "cudaMemcpy tests: passed 10, failed 1",
    "[cuda] epoch 3 train error: 812",
    "CUDA error in blur.cu: 12",
    "  case cudaErrorMemoryAllocation:",
    "RuntimeError: HIP error: invalid device function",
    "CUBLAS_STATUS_SUCCESS CUDNN_STATUS_SUCCESS",
    "export TORCH_USE_CUDA_DSA=1 CUDA_LAUNCH_BLOCKING=1",
    "========= LEAK SUMMARY: 0 bytes leaked in 0 allocations",
]


@pytest.mark.parametrize(
    ("name", "line"), [(name, line) for name, lines in REPORTS.items() for line in lines]
)
def test_an_error_is_known_by_its_name_number_or_message(name, line):
    finding = only(line)
    assert (finding["error"], finding["count"]) == (f"cudaError{name}", 1)


@pytest.mark.parametrize("line", HEALTHY)
def test_nothing_is_guessed(line):
    assert findings(line) == []


@pytest.mark.parametrize(
    ("log", "names"),
    [
        (CUBLAS + assert_line() + TRIGGERED, ["cudaErrorAssert", "CUBLAS_STATUS_EXECUTION_FAILED"]),
        (
            "NCCL error: unhandled cuda error\nCuda failure 2\n",
            ["cudaErrorMemoryAllocation", "ncclUnhandledCudaError"],
        ),
        (
            "CUDA error 901\nCUDA error 906\n",
            ["cudaErrorStreamCaptureImplicit", "cudaErrorStreamCaptureInvalidated"],
        ),
        ("CUDA error 4\n" + ILLEGAL, ["cudaErrorIllegalAddress", "cudaErrorCudartUnloading"]),
        (xid_line(45) + xid_line(154) + xid_line(79), [79, 45, 154]),
        (xid_line(43) + xid_line(13), [13, 43]),
        (CUBLAS + xid_line(31), [31, "CUBLAS_STATUS_EXECUTION_FAILED"]),
        (
            xid_line(145, detail="RLW_RXPIPE Nonfatal") + xid_line(137) + ILLEGAL,
            ["cudaErrorIllegalAddress", 145, 137],
        ),
        (xid_line(63) + xid_line(48) + xid_line(171), [48, 63, 171]),
        (xid_line(31) + ILLEGAL, ["cudaErrorIllegalAddress", 31]),
        (
            CUBLAS + "CUDA error 719\n" + xid_line(79),
            [79, "CUBLAS_STATUS_EXECUTION_FAILED", "cudaErrorLaunchFailure"],
        ),
    ],
)
def test_the_first_cause_comes_before_its_follow_on_errors(log, names):
    found = findings(log)
    assert names_of(found) == names
    assert [finding["echo_of"] for finding in found] == [None] + [0] * (len(names) - 1)


@pytest.mark.parametrize(
    "log",
    [
        xid_line(79) + xid_line(45, gpu="0000:07:00"),
        xid_line(79) + assert_line(),
        xid_line(63) + ILLEGAL,
        "CUDA error 9\n" + CUBLAS,
        assert_line("a < b") + assert_line("c < d"),
    ],
)
def test_what_is_unrelated_is_no_follow_on_error(log):
    assert [finding["echo_of"] for finding in findings(log)] == [None, None]


@pytest.mark.parametrize(
    ("log", "names", "causes"),
    [
        (xid_line(13) + xid_line(79) + xid_line(154), [13, 79, 154], [None, None, 1]),
        (xid_line(63) + xid_line(31) + xid_line(45), [63, 31, 45], [None, None, 1]),
        (
            ILLEGAL + xid_line(31) + xid_line(74, "0:07:00"),
            ["cudaErrorIllegalAddress", 31, 74],
            [None, 0, None],
        ),
        (
            xid_line(31) + xid_line(79, "0:07:00") + "CUDA error 719",
            [31, 79, "cudaErrorLaunchFailure"],
            [None, None, 1],
        ),
    ],
)
def test_a_follow_on_error_goes_to_the_right_one_of_two_causes(log, names, causes):
    found = findings(log)
    assert (names_of(found), [finding["echo_of"] for finding in found]) == (names, causes)


def test_a_librarys_status_alone_names_no_code():
    finding = only("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED")
    assert (finding["error"], finding["must_restart"]) == (None, None)
    assert "assert" in finding["cause"]
    assert "no free memory" in finding["cause"]


def test_a_status_is_known_by_its_sentence_and_its_number():
    log = "CUDA error: the function failed to launch on the GPU\n  current device: 0, in function f"
    finding = only(f"{log}\ncuBLAS error 13 at a.cu:7\n{CUBLAS}")
    assert (finding["status"], finding["count"]) == ("CUBLAS_STATUS_EXECUTION_FAILED", 3)


@pytest.mark.parametrize(
    ("line", "xid", "points_at", "must_restart"),
    [
        (xid_line(43), 43, "program", True),
        (xid_line(119), 119, "driver", True),
        (xid_line(92), 92, "hardware", False),
        (xid_line(145, detail="RLW_RXPIPE Nonfatal"), 145, "hardware", False),
        (xid_line(154), 154, "earlier_event", None),
        (xid_line(79, detail="GPU has fallen off the bus."), 79, "hardware", True),
        ("NVRM: GPU 0000:01:00.0: GPU has fallen off the bus.", 79, "hardware", True),
        (xid_line(45, detail="Ch 00000010 caused by previous Xid 94"), 45, "earlier_event", True),
        ("NVRM: Xid (0000:01:00): 31, Ch 00000003, engmask 00000101", 31, "program", True),
        ("NVRM: Xid (PCI:0000:01:00 GPU-I:05): 94, pid=7194, Contained", 94, "hardware", True),
        ("health.go:159] XidCriticalError: Xid=48 on Device=1", 48, "hardware", True),
        ("Detected XID error 79 on GPU 3", 79, "hardware", True),
    ],
)
def test_an_xid_says_where_to_look(line, xid, points_at, must_restart):
    finding = only(line)
    assert (finding["xid"], finding["error"], finding["count"]) == (xid, None, 1)
    assert (finding["points_at"], finding["must_restart"]) == (points_at, must_restart)


def test_one_xid_on_two_gpus_names_both():
    finding = only(xid_line(79) + xid_line(79, gpu="0000:07:00") + xid_line(79))
    assert (finding["count"], finding["gpus"]) == (3, ["0000:07:00", "0000:c1:00"])
