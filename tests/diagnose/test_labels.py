"""labels as a command: its causes, its reports and its limits."""

import gzip
import re
import resource
import subprocess

import numpy as np
import pytest
from label_files import (
    DIGITS,
    check,
    document,
    kinds,
    labels,
    mask,
    names,
    npy,
    places,
    remedies,
    save,
)
from programs import CUFAULT, SANITIZED, SOURCE, execute, without_gpu
from schemas import validate


def test_the_example_in_the_docs_is_what_it_prints():
    page = (SOURCE / "docs/guides/before-a-run.md").read_text()
    command, printed = re.search(
        r"(?s)```console\n\$ cufault (labels .*?)\n(.*?)```", page
    ).groups()
    save("image,label\n" + "".join(f"{n}.jpg,{n % 10 + 1}\n" for n in range(1041)), "train.csv")
    save(np.arange(160) % 8 + 1, "val.npy")
    done = execute(CUFAULT, *command.split())
    assert (done.returncode, done.stdout) == (1, printed)


def test_json_keeps_to_its_schema():
    files = [save("label\n1\n\nx\n10\n", "a"), save(mask(0, 1, 255), "b"), save("", "c")]
    result = document(*files, "--classes", 10, "--batch-size", 2, "--ignore-index", -1)
    validate(result)
    assert [file["verdict"] for file in result["files"]] == ["not_ok", "not_ok", "empty"]


def test_labels_that_fit_pass_with_their_counts():
    file = check([0, 2, 2, -100, 3], "--ignore-index", -100, classes=5)
    assert (file["verdict"], file["range"], file["causes"]) == ("ok", {"min": 0, "max": 3}, [])
    assert (file["counts"]["valid"], file["counts"]["ignored"]) == (4, 1)
    assert file["classes"]["counts"] == [1, 0, 2, 1, 0]
    assert file["classes"]["absent"] == {"count": 2, "first": [1, 4]}


def test_an_ignored_class_is_neither_counted_nor_absent():
    file = check([0, 0, 1], "--ignore-index", 0, classes=2)
    assert (file["counts"]["ignored"], file["classes"]["absent"]["count"]) == (2, 0)


CAUSES = {
    "from 1": ([n + 1 for n in DIGITS], 10, ["one_based"]),
    "from 1, and a stray": ([*(n + 1 for n in DIGITS), 99], 10, ["one_based", "stray_value"]),
    "from 1, under pandas's header": ([0, *(n + 1 for n in DIGITS)], 10, ["one_based"]),
    "from 1, and a few zeros": ([0] * 3 + [1, 2] * 300, 2, ["too_few_classes"]),
    "one class more, and a small class 0": ([0] * 4 + [1, 2] * 300, 2, ["too_few_classes"]),
    "one logit, and a rare 0": ([0] + [1] * 300, 1, ["too_few_classes"]),
    "neither 0 nor 1": ([2, 3, 3], 3, ["too_few_classes"]),
    "1 and 2": ([1, 2, 2], 2, ["one_based"]),
    "a placeholder": ([*DIGITS, 99], 10, ["stray_value"]),
    "a rare one just above": ([*DIGITS, 10], 10, ["stray_value"]),
    "a stray for an absent class": ([*DIGITS, 99], 11, ["stray_value"]),
    "a word": ([*DIGITS, "unknown"], 10, ["stray_value"]),
    "infinity": (np.array([0, np.inf]), 10, ["stray_value"]),
    "beyond int64": (np.array([0, 2**64 - 1], "u8"), 10, ["stray_value"]),
    "one class more": (DIGITS, 9, ["too_few_classes"]),
    "a sample of many more": (list(range(0, 1000, 7)), 10, ["too_few_classes"]),
    "255 among many more": (np.arange(256), 10, ["too_few_classes"]),
    "tokens up to 255": (np.arange(256).reshape(8, 32), 200, ["too_few_classes"]),
    "a subset": ([0, 3, 8] * 5, 3, ["not_renumbered"]),
    "a subset without 0": ([1, 3, 8] * 5, 3, ["not_renumbered"]),
    "black and white": (mask(0, 255), 2, ["mask_pixels"]),
    "shades of grey": (mask(0, 128, 255), 3, ["mask_pixels"]),
    "a small grey object": (mask(*[0] * 60, 128, 255), 3, ["mask_pixels"]),
    "a lossy mask": (mask(*[0, 255] * 90, 3, 9, 250, 254), 2, ["mask_pixels"]),
    "black, white and a stray": (mask(*[0, 255] * 30, 7), 2, ["mask_pixels", "stray_value"]),
    "borders and a stray": (mask(*[0, 1, 2, 255] * 8, 7), 3, ["not_ignored", "stray_value"]),
    "borders": (mask(0, 1, 2, 255), 21, ["not_ignored"]),
    "borders, from 1": (mask(1, 2, 3, 255), 3, ["not_ignored", "one_based"]),
    "padding": ([*DIGITS, -1], 10, ["not_ignored"]),
    "PyTorch's padding": ([*DIGITS, -100], 10, ["not_ignored"]),
    "unsigned padding": (mask(0, 1, 65535, dtype="u2"), 10, ["not_ignored"]),
    "an SVM's": ([-1, 1, 1], 2, ["plus_and_minus_one"]),
    "from -1": ([n - 1 for n in DIGITS], 10, ["shifted_down"]),
    "wrapped": (np.arange(300).astype("u1"), 300, ["narrow_type"]),
    "wrapped below 0": (np.arange(200).astype("i1"), 200, ["narrow_type"]),
    "rounded": (np.arange(4096).astype("f2"), 4096, ["narrow_type"]),
    "NaN": (np.array([0, np.nan]), 10, ["missing_values"]),
    "NaN, cast": (np.array([0, -(2**63)]), 10, ["missing_values"]),
    "one-hot": (np.eye(10, dtype="i8")[DIGITS], 10, ["one_hot"]),
    "one-hot, too wide": (np.eye(12, dtype="?")[DIGITS], 10, ["one_hot"]),
    "one-hot channels": (np.eye(3)[mask(0, 1, 2)].transpose(0, 3, 1, 2), 3, ["one_hot"]),
    "multi-hot": (np.array([[1, 1, 0], [0, 1, 0]]), 3, ["multi_hot"]),
    "smoothed": (np.eye(10, dtype="f2")[DIGITS] * 0.9 + 0.01, 10, ["probabilities"]),
    "scores": ([0.2, 0.9, 1], 2, ["probabilities"]),
    "interpolated": (mask(0, 1.5, 3, dtype="f4"), 10, ["fractions"]),
    "a mask of 0 and 1": (mask(0, 1), 2, []),
    "low classes in a byte": (np.arange(100, dtype="u1"), 300, []),
}


@pytest.mark.parametrize(("content", "classes", "expected"), CAUSES.values(), ids=CAUSES)
def test_the_likely_cause_is_named(content, classes, expected):
    file = check(content, classes=classes)
    assert (kinds(file), file["verdict"]) == (expected, "not_ok" if expected else "ok")


def test_the_remedy_gives_the_width_that_the_head_needs():
    assert "12 outputs" in check([*range(12)] * 20 + [99])["causes"][0]["remedy"]
    assert "50000 outputs" in check(np.arange(50_000))["causes"][0]["remedy"]


def test_subtracting_one_never_makes_a_class_the_ignored_label():
    (cause,) = check(mask(0, 1, 2, 3), "--ignore-index", 0, classes=3)["causes"]
    assert "0 is the ignored label" in cause["description"]
    assert "ignore -1 in place of 0; or give the last layer 4 outputs" in cause["remedy"]


def test_subtracting_one_spares_the_ignored_label():
    (cause,) = check(mask(1, 2, 3, 255), "--ignore-index", 255, classes=3)["causes"]
    assert "not from the ignored 255" in cause["remedy"]


def test_a_zero_that_is_taken_for_a_header_is_pointed_out():
    file = check([0, *(n + 1 for n in DIGITS)])
    assert (file["rows"], file["table"]["header_line"]) == (200, 1)
    assert "if the 0 on the first line is a label and no header, leave" in remedies(file)


@pytest.mark.parametrize("zeros", [1, 100])
def test_a_zero_in_any_file_rules_out_subtracting_one(zeros):
    files = [save([1, 2, 3] * 500, "a"), save([1] + [0] * zeros, "b")]
    result = document(*files, "--classes", 3)
    assert [kinds(file) for file in result["files"]] == [["too_few_classes"], []]
    assert "subtract" not in remedies(result["together"]).lower()
    assert "a may count from 1" in result["together"]["warnings"][0]["description"]


def test_files_that_count_from_one_together_have_one_cause():
    text = labels(save([1, 2], "a"), save([3, 3], "b"), save([3], "c"), "--classes", 3).stdout
    assert text.count("labels/one_based") == 1


def test_one_hot_labels_are_found_beside_class_numbers():
    result = document(save(np.eye(3)[[0, 1, 2, 1]], "a"), save([0, 1, 2], "b"), "--classes", 3)
    assert [kinds(file) for file in result["files"]] == [["one_hot"], []]


def test_names_that_fit_pass():
    file = check("file,label\na,red oak\nb,none\nc,red oak\nd,3\n", classes=3)
    assert (file["verdict"], names(file)) == ("ok", {"red oak": 2, "none": 1, "3": 1})


@pytest.mark.parametrize(
    ("values", "expected", "lines"),
    [
        (["Ash", "elm", "ash", "ash"], ["misspelt_name"], [2]),
        (["sea lion", "seal", "sea_lion"], ["misspelt_name"], [4]),
        (["ash", "elm"] * 30 + ["elk"], ["stray_value"], [62]),
        (["ash", "elm", "fir"] * 2, ["too_few_classes"], [4]),
        (["ash", "NaN", "elm"], ["missing_values"], [3]),
    ],
)
def test_the_names_that_are_too_many_are_found(values, expected, lines):
    file = check(["label", *values], classes=2)
    assert (file["verdict"], kinds(file), places(file)) == ("not_ok", expected, lines)


def test_names_are_counted_across_files():
    files = [save(["label", "ash", "elm", "ash", "elm"], "a"), save(["label", "fir", "ash"], "b")]
    result = document(*files, "--classes", 2)
    assert [places(file) for file in result["files"]] == [[], [2]]
    assert result["exit_code"] == 1


def test_names_that_differ_in_case_may_be_classes():
    result = document(save(["label", "a", "A"]), "--classes", 2)
    assert result["exit_code"] == 0
    assert "differ only in case" in result["together"]["warnings"][0]["description"]


def test_more_names_than_are_counted_do_not_fit():
    file = check(["label", *(f"n{number}" for number in range(9000))])
    assert (file["counts"]["valid"], file["counts"]["out_of_range"]) == (10, 8990)


def test_names_and_numbers_are_not_checked_together():
    done = labels(save(["label", "ash"], "a"), save([0], "b"), "--classes", 2)
    assert (done.returncode, "a has class names and b has class numbers" in done.stderr) == (
        2,
        True,
    )


@pytest.mark.parametrize("classes", [1, 2])
def test_only_a_mask_for_one_logit_is_told_to_check_two_classes(classes):
    (cause,) = check(mask(0, 255), classes=classes)["causes"]
    assert "Map 255 to 1" in cause["remedy"]
    assert ("--classes 2" in cause["remedy"]) == (classes == 1)


def test_prose_is_wrapped_and_commands_are_whole():
    text = labels(save(mask(0, 128, 255)), "--classes", 3, "--batch-size", 2).stdout
    assert max(map(len, text.splitlines())) <= 100
    assert "and resize them by nearest neighbour." in " ".join(text.split())
    assert re.findall(r"  reproduce +cufault run (.*)", text) == [
        "labels/mask_pixels_as_classes",
        "batches/last_batch_of_one",
    ]


@pytest.mark.parametrize(
    "content",
    ["", "\n\n", "label\n", "digit", "\ufeffsep=;\r\nid;label\r\n;\r\n", np.zeros((4, 0)), [-1]],
)
def test_a_file_with_no_labels_is_never_a_pass(content):
    result = document(save(DIGITS, "full"), save(content), "--classes", 10, "--ignore-index", -1)
    assert (result["exit_code"], result["verdict"]) == (3, "empty")


def test_files_are_compared_by_their_classes():
    files = [save([0, 1, 2], "a"), save([0, 3], "b"), save([0, 1, 2, 3], "c")]
    result = document(*files, "--classes", 5)
    assert [file["lacks"]["first"] for file in result["files"]] == [[3], [1, 2], []]
    assert result["exit_code"] == 0


def test_of_many_files_the_text_shows_the_bad_ones():
    files = [save([10 if number == 25 else 0], f"mask{number}") for number in range(30)]
    text = labels(*files, "--classes", 10).stdout
    assert re.findall(r"mask\d+", text) == ["mask25"]
    assert "Not shown: 29 files" in text


def test_batches_are_cut_from_the_first_axis():
    file = check(np.zeros((9, 4, 4), "u1"), "--batch-size", 4)
    assert file["batches"] == {
        "count": 3,
        "last": 1,
        "dropped": 1,
        "dropped_percent": pytest.approx(100 / 9),
        "nearest_dividing_size": 3,
    }
    assert file["warnings"][0]["case"] == "batches/last_batch_of_one"


def test_fewer_labels_than_a_batch_are_one_short_batch():
    text = labels(save(DIGITS[:10]), "--classes", 10, "--batch-size", 64).stdout
    assert "only one, of 10 in place of 64; dropping it loses 100%" in text


def test_a_files_text_cannot_control_the_terminal():
    name = save(b"label\n1\n\x1b[2J\xff\n", "a\x1b[1m")
    assert "\x1b" not in labels(name, "--classes", 2).stdout
    assert document(name, "--classes", 2)["files"][0]["offences"][0]["value"] == "'\x1b[2J\ufffd'"


def piped(content, *flags, limit=None):
    return subprocess.run(
        [CUFAULT, "labels", "-", "--classes", "10", *flags],
        input=content,
        env=without_gpu(),
        capture_output=True,
        check=False,
        preexec_fn=limit,
    )


def test_standard_input_is_read_as_a_file_is():
    assert b"standard input: 200000 labels\n" in piped(npy(DIGITS * 1000)).stdout
    assert b"line 3: 10\n" in piped(b"label\n1\n10\n").stdout
    assert b"it has 199 of the 200" in piped(npy(DIGITS)[:-3]).stderr


def test_memory_grows_with_neither_a_line_nor_the_number_of_values():
    def limit():
        if not SANITIZED:  # ASan reserves terabytes.
            resource.setrlimit(resource.RLIMIT_DATA, (24 << 20, 24 << 20))

    long_line = b"text,label\na,1\n" + b"a" * (32 << 20) + b",10\n"
    assert b"line 3: 10\n" in piped(long_line, limit=limit).stdout
    records = b"[" + b'{"text": "fine", "label": 1},' * 1_000_000 + b'{"label": 10}]'
    assert (
        b"line 1: 10, at [1000000].label\n" in piped(gzip.compress(records, 1), limit=limit).stdout
    )
    assert b"0..999999\n" in piped(npy(np.arange(1_000_000)), limit=limit).stdout


def test_more_classes_than_it_counts_are_still_checked():
    file = check([5, 2_000_000_000, 1_999_999_999], classes=2_000_000_000)
    assert (file["counts"]["valid"], places(file), file["classes"]) == (2, [2], None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("data", "--classes is required"),
        ("data --classes 0", "--classes takes a whole number from 1"),
        ("data --classes 2 --batch-size 0", "--batch-size takes"),
        ("data --classes 2 --ignore-index x", "--ignore-index takes"),
        ("data --classes 2 --json data", "would be overwritten"),
        ("absent --classes 2", "No such file"),
        ("- - --classes 2", "only once"),
    ],
)
def test_bad_usage_is_refused(arguments, cause):
    save([0])
    done = labels(*arguments.split())
    assert done.returncode == 2
    assert cause in done.stderr
