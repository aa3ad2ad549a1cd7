"""What `cufault explain` must make of each program in faulty_frameworks.py."""

import json

from programs import CUFAULT, execute

# For each program: its causes and follow-on errors in order, and words of the first one's title.
EXPECTED = {
    "torch_healthy": ([], None),
    "torch_label": (["cudaErrorAssert"], "class label"),
    "torch_mask_label": (["cudaErrorAssert"], "pixel's label"),
    "torch_embedding_then_cublas": (
        ["cudaErrorAssert", "CUBLAS_STATUS_NOT_INITIALIZED"],
        "embedding index",
    ),
    "torch_index": (["cudaErrorAssert"], "an index is out of range"),
    "torch_gather": (["cudaErrorAssert"], "scatter or gather"),
    "torch_bce": (["cudaErrorAssert"], "NaN or logits"),
    "torch_multinomial": (["cudaErrorAssert"], "probabilities"),
    "torch_compiled_index": (["cudaErrorAssert"], "an index is out of range"),
    "torch_rank": (["cudaErrorAssert"], "class label"),
    "torch_out_of_memory": (["cudaErrorMemoryAllocation"], "larger than the GPU"),
    "torch_capture": (
        ["cudaErrorStreamCaptureUnsupported", "cudaErrorStreamCaptureInvalidated"],
        "capturing",
    ),
    "torch_device_ordinal": (["cudaErrorInvalidDevice"], "ordinal"),
    "torch_no_device": (["cudaErrorNoDevice"], "no CUDA-capable device"),
    "torch_fork": (["cudaErrorInitializationError"], "forked"),
    "triton_grid": (["cudaErrorInvalidValue"], "invalid argument"),
    "triton_address": (["cudaErrorIllegalAddress"], "illegal memory access"),
    "cupy_misaligned": (["cudaErrorMisalignedAddress"], "misaligned"),
    "cupy_out_of_memory": (["cudaErrorMemoryAllocation"], "out of memory"),
    "jax_out_of_memory": (["cudaErrorMemoryAllocation"], "out of memory"),
    "cupy_past_the_end": (["cudaErrorIllegalAddress", "cudaErrorLaunchFailure"], "invalid write"),
    "cupy_null": (["cudaErrorIllegalAddress", "cudaErrorLaunchFailure"], "invalid write"),
    "cupy_vector_store": (
        ["cudaErrorMisalignedAddress", "cudaErrorLaunchFailure"],
        "invalid write",
    ),
    "cupy_race": ([None], "a race"),
    "cupy_never_written": ([None], "never written"),
}

# Those that run under compute-sanitizer, and its tool.
TOOLS = {
    "cupy_past_the_end": "memcheck",
    "cupy_null": "memcheck",
    "cupy_vector_store": "memcheck",
    "cupy_race": "racecheck",
    "cupy_never_written": "initcheck",
}


def findings_in(log, program=CUFAULT):
    done = execute(program, "explain", "--json", "-", log)
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == (1 if findings else 3), done.stderr
    return findings


def names_of(findings):
    return [finding["error"] or finding["status"] or finding["xid"] for finding in findings]


def assert_explained(name, log, program=CUFAULT):
    names, words = EXPECTED[name]
    findings = findings_in(log, program)
    assert names_of(findings) == names, log.read_text()
    assert all(finding["echo_of"] == 0 for finding in findings[1:])
    assert words is None or words in findings[0]["title"]
