"""Which of the driver's functions the shim fails after a sticky error, and which rules match."""

import pytest
from driver_programs import STEPS, recorded

USE_THE_CONTEXT = """
    cuLaunchHostFunc cuStreamAddCallback cuMemsetD2D16_v2 cuMemsetD2D32Async_ptsz cuMemFreeHost
    cuGraphInstantiateWithParams cuGraphInstantiateWithParams_ptsz cuGraphUpload
    cuStreamIsCapturing cuStreamEndCapture_ptsz cuStreamWaitValue32_v2 cuEventCreate
    cuGraphExecUpdate_v2 cuLinkComplete
    cuEventElapsedTime cuFuncSetAttribute cuOccupancyMaxActiveBlocksPerMultiprocessor
    cuModuleGetFunction cuModuleUnload cuMemPrefetchAsync cuMemPoolTrimTo cuMemGetAddressRange_v2
    cuMemcpyAtoH_v2_ptds cuTexObjectCreate cuTensorMapEncodeTiled cuIpcGetMemHandle cuCtxSetLimit
"""
MATCHED_BY = {
    "alloc": "cuArrayCreate_v2 cuArray3DCreate_v2 cuMipmappedArrayCreate cuMemMap cuMemSetAccess",
    "init:from=3,error=oom": "cuGreenCtxCreate cuCtxCreate_v2 cuCtxCreate_v3 cuCtxCreate_v4",
    "module:from=2": "cuModuleLoad cuModuleLoadDataEx cuLibraryLoadData cuLibraryLoadFromFile",
    "peer": "cuIpcOpenMemHandle_v2",
    "copy": "cuMemcpyWithAttributesAsync cuMemcpy3DWithAttributesAsync_ptsz cuMemcpyHtoA_v2",
}


def results(rule, *steps):
    done = recorded("inject", [rule], [STEPS, *steps])
    return [int(line.split()[1]) for line in done.lines], done.record["rules"][0]


def calls(names):
    return [f"call={name}" for name in names]


def test_every_function_that_uses_the_context_fails_after_a_sticky_error():
    names = " ".join([USE_THE_CONTEXT, *MATCHED_BY.values()]).split()
    codes, _ = results("sync:error=ecc", "sync", *calls(names))
    assert dict(zip(names, codes[1:], strict=True)) == dict.fromkeys(names, 214)


def test_those_that_need_no_healthy_context_still_work():
    names = ["cuCtxGetCurrent", "cuCtxGetDevice", "cuDeviceGetCount", "cuDriverGetVersion"]
    assert results("sync:error=ecc", "sync", *calls(names), "reset")[0] == [214, 0, 0, 0, 0, 0]


def test_a_function_newer_than_the_toolkit_gets_its_arguments_and_then_fails_too():
    assert results("sync:error=ecc", "future", "sync", "future")[0] == [0, 214, 214]


@pytest.mark.parametrize("rule", MATCHED_BY)
def test_a_rule_matches_the_rarer_calls_of_its_kind(rule):
    names = MATCHED_BY[rule].split()
    _, outcome = results(rule, *calls(names))
    assert [firing["function"] for firing in outcome["firings"]] == names


def test_batches_of_every_version_are_copies_with_a_size_and_a_destination():
    forms = [
        f"batch={form},cuMemcpy{infix}BatchAsync{version}"
        for form, infix in (("linear", ""), ("box", "3D"))
        for version in ("", "_v2", "_v2_ptsz")
    ]
    assert results("copy:size=8,to=device", "alloc=8", *forms)[0] == [0, *[1] * 6]
