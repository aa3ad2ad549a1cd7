"""How labels reads arrays, masks and Arrow's columns, and which other files it refuses."""

import io
import pickle
import struct
import sys
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from label_files import DIGITS, check, error_for, kinds, labels, names, npy, npz, places, png, save
from PIL import Image
from programs import CUFAULT, SOURCE, execute, without_gpu


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", [*"bBhHiIqQefdg"])
def test_every_numeric_dtype_is_read(code, order):
    file = check(np.array([0, 9, 100, 9], order + code))
    assert file["array"] == {"dtype": np.dtype(code).name, "shape": [4]}
    assert (file["range"], places(file)) == ({"min": 0, "max": 100}, [[2]])


def test_every_half_is_read_as_numpy_reads_it():
    halves = np.arange(2**16, dtype="u2").view("f2")
    finite = halves[np.isfinite(halves)].astype("f8")
    file = check(halves, classes=1000)
    assert file["range"] == {"min": -65504, "max": 65504}
    assert file["counts"]["fractions"] == np.count_nonzero(finite % 1)
    assert (file["counts"]["missing"], file["counts"]["other"]) == (np.isnan(halves).sum(), 2)
    assert file["classes"]["counts"] == [2] + [1] * 999


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_npy_version_is_read(version):
    assert check(npy([True, False, True], version), classes=2)["classes"]["counts"] == [1, 2]


def test_a_scalar_and_a_header_from_python_2_are_read():
    assert check(np.array(3))["rows"] == 1
    assert check(npy([1, 2]).replace(b"(2,), } ", b"(2L,), }"))["rows"] == 2


@pytest.mark.parametrize("order", "CF")
def test_bad_labels_are_indexed_as_numpy_does(order):
    array = np.random.default_rng(1).integers(0, 11, (30, 40, 50)).copy(order)
    file = check(array)
    assert places(file) == np.argwhere(array == 10)[:10].tolist()
    assert file["classes"]["counts"] == np.bincount(array.ravel())[:10].tolist()


PIXELS = np.random.default_rng(2).integers(0, 12, (13, 11), "u1")


def raw_png(rows, width, height, bits=8, interlaced=False):
    """Pillow writes neither interlaced files nor grey ones of two or four bits."""
    header = struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, interlaced)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def interlaced_png(array):
    grids = ["0088", "0488", "4084", "0244", "2042", "0122", "1021"]
    passes = [array[int(y) :: int(down), int(x) :: int(across)] for y, x, down, across in grids]
    rows = b"".join(b"\0" + row.tobytes() for each in passes if each.size for row in each)
    return raw_png(rows, *array.shape[::-1], interlaced=True)


MASKS = {
    "grey": png(PIXELS),
    "palette": png(PIXELS, "P"),
    "palette of four bits": png(PIXELS, "P", bits=4),
    "palette with a transparent class": png(PIXELS, "P", transparency=0),
    "16 bits": png(PIXELS.astype("u2") ** 4),
    "one bit": png(PIXELS > 5),
    "two bits": raw_png(b"\0\x1b", 4, 1, bits=2),
    "grey as RGB": png(np.dstack([PIXELS] * 3)),
    "grey as RGBA": png(np.dstack([PIXELS] * 3 + [np.full_like(PIXELS, 255)])),
    "interlaced": interlaced_png(PIXELS),
    "interlaced and narrow": interlaced_png(PIXELS[:, :1]),
}


@pytest.mark.parametrize("content", MASKS.values(), ids=MASKS)
def test_a_mask_has_the_values_that_pillow_gives(content):
    pixels = (
        np.atleast_3d(Image.open(io.BytesIO(content)))[:, :, 0]
        .astype(bool if content == MASKS["one bit"] else int)
        .astype(int)
    )
    file = check(content)
    assert file["classes"]["counts"] == np.bincount(pixels.ravel(), minlength=10)[:10].tolist()
    assert (file["counts"]["total"], file["range"]["max"]) == (pixels.size, pixels.max())
    assert bool(file["offences"]) == (pixels.max() >= 10)
    for offence in file["offences"]:
        assert pixels[tuple(offence["index"])] == int(offence["value"])


def test_a_black_and_white_png_is_not_two_classes():
    assert kinds(check(png(PIXELS % 2 * 255), classes=2)) == ["mask_pixels"]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (npz(x_train=PIXELS / 7, y_train=[1, 2], x_test=PIXELS, y_test=[12]), []),
        (npz(images=PIXELS, names=["a"], labels=[1, 2, 12]), []),
        (npz([1, 2, 12]), []),
        (npz(PIXELS, [1, 2, 12]), ["--column", "arr_1"]),
    ],
)
def test_the_arrays_of_labels_in_a_npz_file_are_read(content, flags):
    file = check(content, *flags, name="data.npz")
    assert (file["counts"]["total"], file["range"]) == (3, {"min": 1, "max": 12})


def test_an_array_of_a_npz_file_is_not_guessed():
    assert "choose one of arr_0, arr_1" in error_for(npz([1], [2]), name="data.npz")
    assert "no array 'z'" in error_for(npz(y=[1]), "--column", "z", name="data.npz")


def test_a_pytorch_file_is_refused_with_a_conversion():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("labels/data.pkl", pickle.dumps(None))
    assert "torch.load" in error_for(stream.getvalue(), name="labels.pt")


def columnar(columns, kind="parquet"):
    table, stream = pa.table(columns), io.BytesIO()
    if kind == "parquet":
        pq.write_table(table, stream, row_group_size=3000)
    else:
        with getattr(pa.ipc, f"new_{kind}")(stream, table.schema) as writer:
            writer.write_table(table, max_chunksize=3000)
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_parquet_and_arrow_are_read_through_pyarrow(kind):
    values = [*DIGITS * 50, None, 10]
    file = check(columnar({"text": ["a"] * len(values), "label": values}, kind))
    assert (file["rows"], file["counts"]["valid"]) == (10_002, 10_000)
    assert places(file) == [[10_000], [10_001]]


def test_lists_structs_and_dictionaries_of_arrow_are_opened():
    objects = [{"category": [1, 2]}, {"category": []}, None, {"category": [3, 10]}]
    file = check(columnar({"id": range(4), "objects": objects}))
    assert (file["rows"], file["counts"]["valid"], places(file)) == (4, 3, [[2], [3]])
    trees = pa.array(['ash, "grey"', "NA", "NA"]).dictionary_encode()
    assert names(check(columnar({"tree": trees}), "--column", "tree")) == {
        'ash, "grey"': 1,
        "NA": 2,
    }


def test_a_parquet_file_that_is_unclear_or_damaged_is_refused():
    content = columnar({"id": [1], "digit": [2]})
    assert "choose one of 'id', 'digit'" in error_for(content)
    assert "pyarrow cannot read it" in error_for(content[:-9])


def test_without_pyarrow_the_message_says_how_to_get_it():
    save("raise ImportError", "shadow/pyarrow.py")
    env = without_gpu(CUFAULT_PYTHON=sys.executable, PYTHONPATH="shadow")
    done = labels(save(columnar({"label": [1]})), "--classes", 2, env=env)
    assert (done.returncode, "-m pip install pyarrow" in done.stderr) == (2, True)


def test_the_command_that_pip_installs_uses_its_own_pyarrow():
    start = f"import cufault.launcher as it; it.BUNDLED_PROGRAM = {str(CUFAULT)!r}; it.main()"
    arguments = ["labels", save(columnar({"label": [1]})), "--classes", 2]
    env = without_gpu(PATH="", PYTHONPATH=str(SOURCE / "python"))
    done = execute(sys.executable, "-c", start, *arguments, env=env)
    assert done.stdout.startswith("data: 1 label")


OTHER_FILES = {
    "truncated: it has 199 of the 200": npy(DIGITS)[:-3],
    "inside its .npy header": npy(DIGITS)[:40],
    "more follows its array": npy(DIGITS) * 2,
    "version 4": npy(DIGITS).replace(b"NUMPY\1", b"NUMPY\4"),
    "gives no shape": npy(DIGITS).replace(b"shape", b"shade"),
    "its shape is '-20,'": npy(DIGITS).replace(b"(200,)", b"(-20,)"),
    "more than 2^48": npy([1]).replace(b"(1,), }" + b" " * 21, b"(4294967296, 4294967296,), }"),
    "dtype object": np.array([[1], [1, 2]], object),
    "holds strings": np.array(["cat"]),
    "named fields": np.zeros(2, [("label", "i4")]),
    "dtype 'c16'": np.zeros(2, complex),
    "pandas.read_pickle": pickle.dumps(DIGITS),
    "h5py.File": b"\x89HDF\r\n",
    "PNG data is truncated": png(PIXELS)[:-20],
    "PNG data is damaged": png(PIXELS).replace(b"IDAT", b"IDAT\xff"),
    "colour image": png(np.dstack([PIXELS, PIXELS, PIXELS // 2])),
    "alpha channel varies": png(np.dstack([PIXELS * 0, PIXELS])),
    "more pixels than the limit": raw_png(b"", 100_000, 100_000),
    "binary": np.arange(9).tobytes(),
    "UTF-16, but is truncated": "1\n2\n".encode("utf-16")[:-1],
}


@pytest.mark.parametrize(("cause", "content"), OTHER_FILES.items(), ids=OTHER_FILES)
def test_other_files_are_refused_with_the_cause(cause, content):
    assert cause in error_for(content)


def test_text_under_the_name_of_an_array_is_refused():
    assert "numpy.save" in error_for(DIGITS, name="data.npy")
