"""inject over the real driver."""

import re
import shutil
import sys
from functools import partial

import pytest
from programs import SOURCE, environment, execute
from real_driver_programs import OK, USER, lines_with, run_under


@pytest.fixture
def under(cufault):
    return partial(run_under, cufault)


@pytest.fixture
def inject(under):
    return lambda rule, scenario, program=USER: under(
        "inject", rule, "--timeout=20", "--", program, scenario
    )


@pytest.mark.parametrize("build", ["", "_shared", "_per_thread"])
@pytest.mark.parametrize(
    ("kernel", "step", "total"), [("double_each", "double", 2000), ("add_to_each", "add", 2000)]
)
def test_a_refused_launch_does_not_run_and_is_placed(inject, build, kernel, step, total):
    done = inject(f"launch:kernel={kernel}", "steps", f"{USER}{build}")
    assert done.exit_code == 0
    assert done.failed == {step: "cudaErrorLaunchOutOfResources"}
    assert done.steps["sum"] == str(total)
    (firing,) = done.record["rules"][0]["firings"]
    assert {firing["source"]["line"]} == lines_with(f"The line of {kernel}")
    assert firing["function"].endswith("_ptsz") == (build == "_per_thread")


def test_a_rule_that_never_fires_changes_nothing(inject):
    done = inject("launch:kernel=absent", "steps")
    assert (done.exit_code, done.failed, done.steps["sum"]) == (3, {}, "3000")
    assert "double_each, add_to_each" in done.console


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("ecc", "cudaErrorECCUncorrectable"),
        ("off-bus", "cudaErrorUnknown"),
        ("launch-timeout", "cudaErrorLaunchTimeout"),
        ("InvalidPc", "cudaErrorInvalidPc"),
    ],
)
def test_a_sticky_code_stays(inject, name, error):
    done = inject(f"sync:nth=1,error={name}", "steps")
    assert done.failed == dict.fromkeys(["sync", "download", "fill", "free", "next_alloc"], error)


def test_a_driver_mismatch_keeps_cuda_from_starting(inject):
    done = inject("init:nth=1,error=driver-mismatch", "steps")
    assert done.failed == dict.fromkeys(["alloc", "upload"], "cudaErrorSystemDriverMismatch")


def test_a_module_that_does_not_load_fails_its_kernels(inject):
    assert inject("module", "steps").failed["double"] == "cudaErrorNoKernelImageForDevice"


@pytest.mark.parametrize(
    ("rule", "scenario", "error", "first"),
    [
        ("launch:kernel=add_to_each,assert", "steps", "cudaErrorAssert", "sync"),
        ("sync:nth=1,illegal-address", "steps", "cudaErrorIllegalAddress", "sync"),
        ("copy:to=host,assert", "steps", "cudaErrorAssert", "download"),
        ("launch:kernel=double_each,assert", "graph", "cudaErrorAssert", None),
    ],
)
def test_a_real_fault_ends_the_use_of_cuda(inject, rule, scenario, error, first):
    done = inject(rule, scenario)
    assert done.exit_code == 0
    assert done.failed["next_alloc"] == error
    assert first in (None, next(iter(done.failed)))
    assert "capture" not in done.failed
    assert ("Assertion `injected` failed" in done.console) == (error == "cudaErrorAssert")


@pytest.mark.parametrize(
    ("rule", "scenario", "step", "value"),
    [
        ("copy:to=device,flip,at=31", "steps", "sum", "2996"),  # The first 1 becomes -1.
        ("copy:to=host,flip,at=31", "steps", "sum", "2994"),
        ("copy:to=host,nth=1,flip,at=63", "pinned", "pinned_sum", "998"),
        ("copy:to=device,nan", "steps", "sum", "nan"),
        ("copy:nth=2,nan", "graph", "sum", "nan"),
    ],
)
def test_a_copy_is_corrupted(inject, rule, scenario, step, value):
    done = inject(rule, scenario)
    assert (done.exit_code, done.failed) == (0, {})
    assert done.steps[step].removeprefix("-") == value


@pytest.mark.parametrize("build", ["", "_per_thread"])
def test_threads_share_one_count(inject, build):
    done = inject("launch:from=901", "threads", f"{USER}{build}")
    assert (done.steps["refused"], done.steps["sum"]) == ("100", "1900")


def test_a_replay_of_a_graph_is_a_launch(inject):
    done = inject("launch:nth=3", "graph")
    assert done.failed == {"second_replay": "cudaErrorLaunchOutOfResources"}
    assert done.steps["sum"] == "2000"


def test_child_processes_share_one_count(under):
    done = under("inject", "alloc:nth=3", "--", "sh", "-c", '"$0" steps; "$0" steps', USER)
    assert re.findall(r"(?m)^alloc=(\w+)", done.console) == [OK, "cudaErrorMemoryAllocation"]


@pytest.mark.parametrize("library", ["libcuda.so.1", "libcuda.so"])
def test_the_driver_api_is_reached_too(under, library):
    script = f"""
from ctypes import *
cuda, context, memory = CDLL("{library}"), c_void_p(), c_uint64()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(byref(context), 0), cuda.cuCtxSetCurrent(context)
for step in ("first", "second"):
    print(step, cuda.cuMemAlloc_v2(byref(memory), c_size_t(64)), sep="=")
"""
    done = under("inject", "alloc:nth=2", "--", sys.executable, "-c", script)
    assert done.steps == {"first": "0", "second": "2"}
    assert done.record["rules"][0]["firings"][0]["source"] == {"file": "<string>", "line": 6}


@pytest.mark.parametrize(
    ("rule", "real"),
    [
        ("alloc:size=20M..", "torch.empty(2**50, dtype=torch.uint8, device='cuda')"),
        (
            "launch:kernel=*nll_loss_forward*,nth=3,assert",
            "torch.nn.NLLLoss()(torch.ones(1, 2).cuda(), torch.tensor([2]).cuda()).item()",
        ),
    ],
)
def test_pytorch_raises_what_it_does_for_a_real_error(under, rule, real):
    pytest.importorskip("torch")

    def exception(text):
        return re.findall(r"(?m)^[\w.]+Error: CUDA [a-z: -]+", text)

    expected = exception(
        execute(sys.executable, "-c", f"import torch; {real}", env=environment()).stderr
    )
    done = under("inject", rule, "--", sys.executable, SOURCE / "examples/sweep/train.py")
    assert (done.exit_code, done.record["program"]["status"]) == (0, 1)
    assert len(expected) == 1
    assert exception(done.console) == expected


def test_a_simulated_sticky_error_fails_every_call_that_a_real_one_does(under):
    script = SOURCE / "tests/suites/after_fault.py"
    real, simulated = (
        under("inject", f"sync:nth=1,{effect}", "--", sys.executable, script).steps
        for effect in ("illegal-address", "error=700")
    )
    print("Only the simulation fails:", [name for name in real if real[name] < simulated[name]])
    assert real["cuCtxSynchronize"] == "700"
    assert [name for name in real if real[name] == "700" and simulated[name] != "700"] == []


def test_a_hung_program_is_placed(under):
    done = under("inject", "sync:nth=1", "--timeout=3", "--", USER, "polling")
    (thread,) = done.record["program"]["hung_threads"]
    assert {thread["source"]["line"]} == lines_with("After a fault it spins")


ALLOCATE = """import ctypes, sys
cuda, context = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
print("child=%d" % cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(8)))"""
# As a static launcher starts a child: no preloaded library sees the call.
RAW_EXEC = """import ctypes, sys
words = (ctypes.c_char_p * len(sys.argv))(*map(str.encode, sys.argv[1:]))
ctypes.CDLL("libc.so.6").execve(words[0], words, None)"""


@pytest.fixture
def with_child(under):
    script = f"'{USER}' steps; \"$@\""
    return lambda *child: under("inject", "alloc", "--", "sh", "-c", script, "sh", *child)


@pytest.fixture
def allocating_child():
    script = "import ctypes; ctypes.CDLL('libcuda.so.1'); print(open('/proc/self/maps').read())"
    maps = execute(sys.executable, "-Sc", script, env=environment()).stdout
    driver = re.search(r"/\S+/libcuda\.so\S*", maps)[0]
    return [sys.executable, "-Sc", ALLOCATE, driver]


def test_a_child_with_no_environment_that_opens_the_drivers_path_is_reached(
    with_child, allocating_child
):
    done = with_child("env", "-i", *allocating_child)
    assert (done.exit_code, done.steps["child"]) == (0, "2")


def test_a_child_that_gets_past_the_shim_is_named(with_child, allocating_child):
    done = with_child(sys.executable, "-Sc", RAW_EXEC, *allocating_child)
    assert (done.exit_code, done.steps["child"]) == (3, "0")
    assert re.search(r"python\S* \(process \d+\) used the GPU without the shim", done.console)


@pytest.mark.parametrize("start", [(), (sys.executable, "-Sc", RAW_EXEC)], ids=["shim", "no_shim"])
def test_nvidia_smi_raises_no_alarm(with_child, start):
    done = with_child(
        *start, shutil.which("timeout"), "2", shutil.which("nvidia-smi"), "-lms", "100"
    )
    assert (done.exit_code, "NVIDIA-SMI" in done.console) == (0, True)
