"""What explain says of an error, from what else the log holds."""

import pytest
from explaining import ILLEGAL, TRIGGERED, assert_line, findings, only

LATE = "CUDA kernel errors might be asynchronously reported at some other API call.\n"
SUGGESTION = "For debugging consider passing CUDA_LAUNCH_BLOCKING=1\n"
BLOCKING = "+ CUDA_LAUNCH_BLOCKING=1 python train.py\n"


@pytest.mark.parametrize(
    ("condition", "words", "case"),
    [
        ("cur_target >= 0 && cur_target < n_classes", "class label", "labels/one_based"),
        ("srcIndex < srcSelectDimSize", "embedding", "labels/position_past_table"),
        (
            'ind >=0 && ind < ind_dim_size && "vectorized gather"',
            "embedding",
            "labels/position_past_table",
        ),
        ("dstIndex < dstAddDimSize", "index_add", "labels/largest_id_as_count"),
        ("idx_dim >= 0 && idx_dim < index_size", "scatter or gather", "labels/largest_id_as_count"),
        ("*input >= 0. && *input <= 1.", "NaN or logits", "labels/nan_given_to_bce"),
        ("target_val >= zero && target_val <= one", "a target", "labels/negative_class"),
    ],
)
def test_a_known_assert_leads_to_its_case(condition, words, case):
    finding = only(assert_line(condition))
    assert words in finding["title"]
    assert case in finding["cases"]


def test_an_assert_of_ones_own_is_quoted():
    finding = only(assert_line("depth < limit", "walk.cu:7: void walk<float>(Node *): "))
    assert finding["title"] == "the assert `depth < limit` failed"
    assert finding["source"] == {"kernel": "void walk<float>(Node *)", "file": "walk.cu", "line": 7}


def test_thousands_of_lines_are_one_finding():
    log = "".join(assert_line(thread=thread % 1024) for thread in range(5000)) + TRIGGERED
    finding = only(log)
    assert (finding["count"], finding["must_restart"]) == (5000, True)


def test_without_the_asserts_line_it_says_how_to_get_that_and_the_right_trace():
    remedy = only(TRIGGERED)["remedy"]
    assert "standard error" in remedy
    assert "CUDA_LAUNCH_BLOCKING=1" in remedy


@pytest.mark.parametrize(
    ("log", "trace", "notes"),
    [
        (ILLEGAL, "late", 0),
        (ILLEGAL + SUGGESTION, "late", 0),
        (ILLEGAL + "# export CUDA_LAUNCH_BLOCKING=1", "late", 0),
        ("export CUDA_LAUNCH_BLOCKING=1\n" + ILLEGAL, "right", 0),
        (BLOCKING + ILLEGAL, "right", 0),
        (BLOCKING + ILLEGAL + LATE + SUGGESTION, "late", 1),
        ("CUDA error: invalid device ordinal\n" + LATE, "right", 0),
    ],
)
def test_a_trace_is_trusted_only_if_the_error_cannot_be_late(log, trace, notes):
    finding = only(log)
    assert (finding["stack_trace"], len(finding["notes"])) == (trace, notes)


def test_pytorchs_footer_is_no_assert_and_its_advice_is_corrected():
    footer = "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.\n"
    finding = only("CUDA error: invalid configuration argument\n" + footer)
    assert (finding["code"], finding["must_restart"]) == (9, False)
    assert "at run time does nothing" in finding["notes"][0]


@pytest.mark.parametrize(
    ("line", "code", "notes"),
    [
        (
            "cuda runtime error (59) : device-side assert triggered",
            710,
            ["59 was this error's number"],
        ),
        ("cuda runtime error (11) : invalid argument", 1, ["11 was this error's number"]),
        ("cuda runtime error (10) : invalid device ordinal", 101, ["10 was this error's number"]),
        ("CUDA error 30", 999, ["30 was this error's number"]),
        ("CUDA error 4", 4, ["4 is cudaErrorLaunchFailure"]),
        ("CUDA error 1: invalid argument", 1, []),
        ("Error Code 4: Cuda Runtime (unspecified launch failure)", 719, []),
    ],
)
def test_numbers_from_before_cuda_10_1_are_known(line, code, notes):
    finding = only(line)
    assert finding["code"] == code
    assert all(words in note for words, note in zip(notes, finding["notes"], strict=True))


def old_oom_message(wanted, allocated, free, reserved):
    return (
        f"CUDA out of memory. Tried to allocate {wanted} (GPU 1; 24.00 GiB total capacity; "
        f"{allocated} already allocated; {free} free; {reserved} reserved in total by PyTorch)"
    )


def new_oom_message(process, allocated, cached):
    return (
        "CUDA out of memory. Tried to allocate 1.00 GiB. GPU 0 has a total capacty of 24.00 GiB of "
        f"which 20.00 MiB is free. Including non-PyTorch memory, this process has {process} memory "
        f"in use. Of the allocated memory {allocated} is allocated by PyTorch, and {cached} is "
        "reserved by PyTorch but unallocated."
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (old_oom_message("20.00 MiB", "2.00 GiB", "0 bytes", "2.10 GiB"), "other processes"),
        (old_oom_message("2.00 GiB", "15.00 GiB", "1.00 GiB", "22.00 GiB"), "fragmented"),
        (old_oom_message("2.00 GiB", "21.50 GiB", "1.00 GiB", "22.00 GiB"), "does not fit"),
        (
            old_oom_message("512.00 KiB", "4.00 GiB", "19.00 GiB", "4.00 GiB"),
            "although memory is free",
        ),
        (old_oom_message("90.00 GiB", "1.00 GiB", "22.00 GiB", "1.00 GiB"), "larger than the GPU"),
        (new_oom_message("3.00 GiB", "2.00 GiB", "10.00 MiB"), "other processes"),
        (new_oom_message("17179869184.00 GiB", "2.00 GiB", "10.00 MiB"), "other processes"),
        (new_oom_message("23.90 GiB", "18.00 GiB", "5.00 GiB"), "fragmented"),
        (new_oom_message("23.90 GiB", "2.00 GiB", "10.00 MiB"), "outside PyTorch"),
        ("CUDA out of memory. Tried to allocate 2.00 GiB.", "out of memory"),
    ],
)
def test_out_of_memory_says_who_holds_it(line, words):
    assert words in only(line)["title"]


def sanitized(*lines):
    return "".join(f"========= {line}\n" for line in lines)


@pytest.mark.parametrize(
    "place",
    [
        "scale(float*, int)+0x2c0 in /a b/scale.cu:40",
        "0x2c0 in /a b/scale.cu:40:scale(float*, int)",
    ],
)
def test_a_sanitizers_report_is_read_past_other_output(place):
    report = sanitized("Invalid __global__ read of size 8 bytes") + "step 3\n"
    report += sanitized(f"    at {place}", "    by thread (1,0,0) in block (0,0,0)")
    report += sanitized(
        "    and is 1 bytes after the nearest allocation at 0x7f00 of size 64 bytes"
    )
    finding = only(report * 3)
    assert finding["source"] == {
        "kernel": "scale(float*, int)",
        "file": "/a b/scale.cu",
        "line": 40,
    }
    assert "one past the end of an allocation of 64 bytes" in finding["cause"]
    assert finding["count"] == 3


def test_reports_of_two_places_stay_apart():
    log = "".join(
        sanitized("Invalid __shared__ write of size 4 bytes", f"    at f()+0x10 in f.cu:{line}")
        for line in (3, 9)
    )
    assert [finding["source"]["line"] for finding in findings(log)] == [3, 9]


def test_the_installers_gzip_error_is_a_damaged_download():
    cause, follow_on = findings(
        "gzip: stdin: invalid compressed data--crc error\nExtraction failed.\n"
        "Ensure there is enough space in /tmp and that the installation package is not corrupt\n"
    )
    assert (cause["error"], follow_on["echo_of"]) == (None, 0)
    assert "checksum" in cause["remedy"]
