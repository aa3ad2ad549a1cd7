"""What explain makes of the report of `cufault fence`."""

import json

import pytest
from driver_programs import STEPS, recorded
from explaining import CUBLAS, ILLEGAL, TRIGGERED, assert_line, findings, only, xid_line

DUMPING = (
    "Starting GPU coredump generation, set the CUDA_COREDUMP_SHOW_PROGRESS environment variable "
    "to 1 to enable more detailed output\n"
)
HEALTHY = """\
cufault: fenced 700 allocations at the end, aligned to 16 bytes
cufault: only redzones around 2 allocations: managed memory
cufault: could not fence 719 allocations: a CUDA library's own memory
cufault: could not fence 1 allocation: the GPU or its driver cannot map guard pages
cufault: guarded 98% of the program's 700 MiB of device memory
cufault: leaked 700 bytes in 2 allocations from main.cu:700
cufault: The program exited with status 0.
"""
FAULT = """\
cufault: cudaErrorIllegalAddress in scale at ext.cu:12: a read of 4 bytes at offset 4000, \
just past the end of an allocation of 4000 bytes
    kernel      scale
    seen by     cuStreamSynchronize
    thread      (232, 0, 0) of block (3, 0, 0)
    device      scale at ext.cu:12
    launched    forward at model.py:30
                main at train.py:8
    allocated   load at data.py:5
    seen at     main at train.py:9
"""
REDZONE = """\
cufault: a write past the end of an allocation of 4004 bytes: 4 bytes changed, the nearest at \
offset 4004
    kernel      fill
    hint        --align 4 can make it fault, which shows the kernel's line
    allocated   main at main.cu:20
"""
SCALE = {"kernel": "scale", "file": "ext.cu", "line": 12}


def chain(log):
    return [(each["error"] or each["status"], each["echo_of"]) for each in findings(log)]


@pytest.mark.parametrize(
    "form",
    [
        lambda line: line,
        lambda line: f"[rank3]: {line}",
        lambda line: f"2026-03-02T10:11:12.5Z {line}",
        lambda line: line.replace("\n", "\r\n"),
        lambda line: json.dumps({"log": line}) + "\n",
        lambda line: json.dumps({"log": line.rstrip()}) + "\n",
        lambda line: f"{line}rank 1 step 9\n",
    ],
)
def test_the_fault_is_the_cause_of_what_the_program_printed_before(form):
    log = DUMPING + CUBLAS + ILLEGAL + HEALTHY + FAULT + REDZONE
    fault, status, own, write = findings("".join(map(form, log.splitlines(keepends=True))))
    assert (fault["code"], fault["source"], fault["echo_of"]) == (700, SCALE, None)
    assert "4000, just past the end of an allocation of 4000 bytes. " in fault["cause"]
    assert fault["notes"] == [
        "The kernel was launched by forward at model.py:30.",
        "The buffer was allocated by load at data.py:5.",
    ]
    assert (status["echo_of"], own["code"], own["echo_of"]) == (0, 700, 0)
    assert (write["code"], write["source"]["kernel"], write["echo_of"]) == (None, "fill", None)


def test_a_healthy_run_has_no_error():
    assert findings(DUMPING + HEALTHY) == []


@pytest.mark.parametrize(
    ("access", "case"),
    [
        ("a write of 4 bytes", "host_pointer"),
        ("a read at offset 24, 8 bytes past the end of an allocation of 16", "one_past_the_end"),
        ("a read at offset -4, 4 bytes before an allocation of 8 bytes", "read_before_the_start"),
        ("an atomic at offset 0, inside a freed allocation of 8 bytes", "use_after_free_async"),
        ("a write of 4 bytes in shared memory", "shared_size_in_elements"),
        ("a write of 4 bytes in local memory", "local_list_overflows"),
        ("a write of 4 bytes at address 0x10", "null_write"),
        ("a write of 4 bytes at address 0x7f0012340000", "host_pointer"),
    ],
)
def test_an_access_leads_to_its_case(access, case):
    finding = only(f"cufault: cudaErrorIllegalAddress in scale at ext.cu:12: {access}\n")
    assert finding["source"] == SCALE
    assert access in finding["cause"]
    assert f"memory/{case}" in finding["cases"]
    assert "compute-sanitizer" not in finding["remedy"]


@pytest.mark.parametrize(
    ("place", "source"),
    [
        ("scale at ext.cu:12", SCALE),
        ("scale at atomicAdd at ext.cu:12: an atomic of 4 bytes", SCALE),
        ("scale", {"kernel": "scale", "file": None, "line": None}),
        ("scale: a read at address 0x0", {"kernel": "scale", "file": None, "line": None}),
        ("a graph or an unnamed kernel", None),
        ("a kernel whose launch was not seen", None),
    ],
)
def test_the_source_is_as_much_as_the_fence_knew(place, source):
    assert only(f"cufault: cudaErrorIllegalAddress in {place}\n")["source"] == source


@pytest.mark.parametrize("ending", ["", "; --blocking names it"])  # The latter is 0.1.0's.
def test_several_suspects_are_no_source(ending):
    finding = only(f"cufault: cudaErrorIllegalAddress in one of a, b{ending}\n")
    assert finding["source"] is None
    assert finding["notes"] == ["The kernel is one of a, b. `cufault fence --blocking` names it."]


def test_a_misaligned_access_is_no_overrun():
    finding = only(FAULT.replace("IllegalAddress", "MisalignedAddress"))
    assert (finding["code"], finding["source"]) == (716, SCALE)
    assert "memory/misaligned_vector_store" in finding["cases"]


@pytest.mark.parametrize("kernel", ["unknown; --blocking names it", "one of a graph's"])
def test_a_redzone_write_may_have_no_kernel(kernel):
    log = REDZONE.replace("past the end", "before the start").replace("fill", kernel)
    finding = only(log)
    assert (finding["source"], finding["cases"]) == (None, ["memory/read_before_the_start"])


def test_a_report_does_not_take_the_rows_of_the_next():
    first, second = findings(REDZONE.splitlines(keepends=True)[0] + FAULT)
    assert (first["source"], first["notes"], second["source"]) == (None, [], SCALE)


def test_one_bug_in_several_ranks_is_one_finding():
    log = FAULT + FAULT.replace("4000", "8000") + FAULT.replace("ext.cu:12", "ext.cu:13")
    assert [finding["count"] for finding in findings(log)] == [2, 1]


def test_an_asserts_own_line_says_more_than_the_fence():
    report = "cufault: cudaErrorAssert in loss at Loss.cu:31\n"
    cause, _ = findings(TRIGGERED + report)
    assert cause["source"]["kernel"] == "loss"
    cause, follow_on = findings(assert_line() + TRIGGERED + report)
    assert "class label" in cause["title"]
    assert follow_on["echo_of"] == 0


def test_the_faults_xid_follows_too():
    assert [cause for _, cause in chain(xid_line(31) + ILLEGAL + FAULT)] == [None, 0, 0]


def test_a_lost_gpu_explains_a_fault_without_a_line():
    log = "cufault: cudaErrorLaunchFailure in scale\n" + xid_line(79)
    assert chain(log) == [(None, None), ("cudaErrorLaunchFailure", 0)]


@pytest.mark.parametrize(("size", "code"), [(512, 700), (500, None)])
def test_it_reads_what_the_fence_prints(size, code):
    run = recorded("fence", [], [STEPS, f"alloc={size}", f"poke={size}", "sync"])
    assert only(run.errors)["code"] == code
