"""How labels reads folders, archives and compressed files."""

import bz2
import gzip
import lzma
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from label_files import (
    boxes,
    check,
    document,
    error_for,
    folder,
    kinds,
    labels,
    mask,
    npz,
    png,
    remedies,
)
from schemas import validate

PHOTO = png(np.random.default_rng(3).integers(0, 256, (8, 8, 3), "u1"))
X_RAY = png(np.arange(64, dtype="u1").reshape(8, 8))
MASK = png(mask(0, 1)[0])

YOLO = {
    ".DS_Store": b"\0",
    "README.dataset.txt": "Made in 2024\n",
    "data.yaml": "nc: 2\n",
    "train.txt": "images/a.png\nimages/b.jpg\n",
    "images/a.png": X_RAY,
    "images/b.jpg": b"\xff\xd8\xff",
    "labels/classes.txt": "ash\nred oak\n",
    "labels/a.txt": boxes(0, 1),
    "labels/b.txt": "",
    "labels/c.txt": boxes(1),
    "labels.cache": b"\x93NUMPY",
    "more/d.png": X_RAY,
    "more/d.txt": "\n",
}


def offences(file):
    return [(each["file"], each["line"] or each["index"]) for each in file["offences"]]


def test_a_yolo_data_set_is_read_as_it_comes():
    result = document(folder(YOLO), "--classes", 2, "--batch-size", 3)
    validate(result)
    (file,) = result["files"]
    assert (result["exit_code"], file["file_count"], file["classes"]["counts"]) == (0, 4, [1, 2])
    assert sum(group["count"] for group in file["skipped"]) == 8
    assert (file["batches"]["count"], file["batches"]["last"]) == (2, 1)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_read_as_its_folder_is(kind):
    archive = Path(shutil.make_archive("set", kind, folder({**YOLO, "labels/e.txt": boxes(0, 9)})))
    (file,) = document(archive.name, "--classes", 2)["files"]
    assert (file["file_count"], offences(file)) == (5, [(f"{archive.name}/labels/e.txt", 2)])


def test_a_bad_label_is_shown_with_its_file():
    text = labels(folder({"a.txt": boxes(0), "b.txt": boxes(1, 9)}), "--classes", 2).stdout
    assert "set/b.txt, line 2: 9\n" in text
    assert "NOT OK: the labels of 1 of 2 files" in text


def test_the_files_of_a_pattern_are_read_as_their_folder_is():
    files = sorted(Path(folder(YOLO), "labels").glob("*.txt"))
    result = document(*files, "--classes", 2, "--batch-size", 3)
    assert (result["exit_code"], result["together"]["batches"]["count"]) == (0, 1)


def test_classes_txt_shows_that_an_unused_zero_is_a_class():
    files = {"a.txt": boxes(1, 2), "classes.txt": "ash\nelm\nfir\n"}
    (file,) = document(folder(files), "--classes", 2)["files"]
    assert (kinds(file), remedies(file)) == (["too_few_classes"], "Give the last layer 3 outputs.")


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "", "b.txt": ""},
        {"a.txt": "", "b.csv": "label\n1\n"},
        {"a.txt": boxes(0), "b.csv": "label\n"},
        {"a.jpg": b"\xff\xd8\xff"},
        {"classes.txt": "ash\nelm\n"},
    ],
)
def test_a_folder_with_labels_missing_is_never_a_pass(files):
    assert document(folder(files), "--classes", 2)["exit_code"] == 3


def test_a_folder_without_labels_is_no_pass_beside_one_with_them():
    paths = [folder({"a.txt": boxes(0)}, "a"), folder({"a.jpg": "x"}, "b")]
    assert document(*paths, "--classes", 2)["exit_code"] == 3


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": boxes(0), "b.pkl": b"\x80\4"}, "set/b.pkl: it is a Python pickle"),
        ({"a.csv": "label\n1\n", "b.csv": "id,size\n1,2\n"}, "name the files or folders that do"),
        ({"a.png": MASK, "b.png": PHOTO}, "set/b.png: it is a colour image"),
        ({"a.csv": "label\n1\n", "masks/b.png": PHOTO}, "colour image"),
    ],
)
def test_a_file_that_may_have_labels_is_never_skipped(files, cause):
    done = labels(folder(files), "--classes", 2)
    assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "files",
    [
        {"images/a.png": X_RAY, "masks/a.png": MASK},
        {"a_image.png": X_RAY, "a_mask.png": MASK},
        {"img1.png": MASK},
        {"train/a.png": PHOTO, "train.csv": "label\n1\n"},
        {"X_train.npy": np.full(3, 7.5), "y_train.npy": np.arange(2)},
        {"img_1.npy": np.arange(2)},
        {"case1.npz": npz(image=[7.5], label=[1])},
    ],
)
def test_the_inputs_are_told_from_the_labels(files):
    result = document(folder(files), "--classes", 2)
    assert (result["exit_code"], result["files"][0]["file_count"]) == (0, 1)


def test_its_own_record_in_the_folder_is_not_read():
    arguments = [folder({"a.txt": boxes(0)}), "--classes", 2, "--json", "set/labels.json"]
    assert [labels(*arguments).returncode for _ in range(2)] == [0, 0]


def test_masks_are_judged_together():
    files = {"a.png": mask(0, 255), "b.png": mask(0, 1), "c.png": mask(255)}
    path = folder({name: png(pixels[0]) for name, pixels in files.items()})
    (file,) = document(path, "--classes", 2)["files"]
    assert kinds(file) == ["not_ignored"]
    assert {name for name, _ in offences(file)} == {"set/a.png", "set/c.png"}
    assert document(path, "--classes", 2, "--ignore-index", 255)["exit_code"] == 0


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_compressed_file_is_read_to_its_end(module):
    content = module.compress(b'{"label": 1}\n' * 100_000 + b'{"label": 10}\n')
    assert offences(check(content)) == [("data", 100_001)]
    assert re.search("truncated|cannot be unpacked", error_for(content[:-9]))
