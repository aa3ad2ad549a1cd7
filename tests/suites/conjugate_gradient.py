"""A solver over cuSPARSE and cuBLAS, for tests/gpu to sweep.

Like many C programs, it goes on after an error, and only then exits with 1.
"""

import sys

import cupy
import cupy.cublas
import cupyx.scipy.sparse
import numpy as np

SIZE = 1000
ITERATIONS = 40


def tridiagonal():
    columns = np.clip(np.arange(SIZE)[:, None] + [-1, 0, 1], -1, SIZE)
    inside = (columns >= 0) & (columns < SIZE)
    values = np.broadcast_to([-1.0, 4.0, -1.0], columns.shape)[inside]
    starts = np.concatenate([[0], inside.sum(axis=1).cumsum()])
    parts = (values, columns[inside].astype(np.int32), starts.astype(np.int32))
    return cupyx.scipy.sparse.csr_matrix(tuple(map(cupy.asarray, parts)), shape=(SIZE, SIZE))


def dot(left, right):
    """With the result in host memory, cuBLAS itself makes the copy and waits for it."""
    return float(cupy.cublas.dot(left, right, out=np.zeros((), np.float64)))


def main():
    matrix = tridiagonal()
    solution, residual, direction = cupy.zeros(SIZE), cupy.ones(SIZE), cupy.ones(SIZE)
    errors = 0
    for _ in range(ITERATIONS):
        try:
            norm = dot(residual, residual)
            product = matrix @ direction
            step = norm / dot(direction, product)
            solution += step * direction
            residual -= step * product
            direction = residual + dot(residual, residual) / norm * direction
        except RuntimeError:
            errors += 1
    if errors:
        sys.exit(f"{errors} iterations failed")
    print(f"solution={solution.get()[SIZE // 2]:.6f}")


main()
