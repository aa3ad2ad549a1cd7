"""How labels reads NumPy's arrays, and which other files it refuses."""

import gzip
import io
import pickle

import numpy as np
import pytest
from label_files import DIGITS, check, error_for, npy, places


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


def archive():
    stream = io.BytesIO()
    np.savez(stream, labels=DIGITS)
    return stream.getvalue()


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
    ".npz": archive(),
    "gzip -dc": gzip.compress(b"1\n"),
    "pickle": pickle.dumps(DIGITS),
    "JSON": '{"label": 1}\n',
    "binary": np.arange(9).tobytes(),
    "UTF-16, but is truncated": "1\n2\n".encode("utf-16")[:-1],
}


@pytest.mark.parametrize(("cause", "content"), OTHER_FILES.items(), ids=OTHER_FILES)
def test_other_files_are_refused_with_the_cause(cause, content):
    assert cause in error_for(content)


def test_text_under_the_name_of_an_array_is_refused():
    assert "numpy.save" in error_for(DIGITS, name="data.npy")
