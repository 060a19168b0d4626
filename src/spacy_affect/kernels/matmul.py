"""Arithmetic on narrow matrices, for use in kernels.

BLAS spends as long packing such matrices as multiplying them, and needs their rows gathered into
one array first. Here a row's result is bitwise independent of the other rows.
"""

from typing import Any

import numpy as np

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.kernels import simd
from spacy_affect.kernels.compiler import inline_in_kernels

_CACHE_LINE_BYTES = 64
# tanh(x) / x is approximated by P(x * x) / Q(x * x), fitted up to where tanh(x) rounds to 1.
_TANH_LIMIT = np.float32(9)
_TANH_P = tuple(np.array([1.34197771e-8, 2.06612306e-5, 3.49899415e-3, 0.133839787, 1], np.float32))
_TANH_Q = tuple(np.array([7.80471116e-7, 3.29103521e-4, 2.58901991e-2, 0.467173001, 1], np.float32))


def pad_columns(matrices: FloatArray) -> FloatArray:
    """Return a cache-aligned float32 copy of `matrices`, zero-padded to whole tiles of columns."""
    *leading_shape, column_count = matrices.shape
    shape = *leading_shape, column_count + -column_count % simd.TILE_COLUMNS
    buffer = np.zeros(np.prod(shape) + _CACHE_LINE_BYTES, dtype=np.float32)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES // buffer.itemsize
    padded = buffer[offset : offset + np.prod(shape)].reshape(shape)
    padded[..., :column_count] = matrices
    return padded


@inline_in_kernels
def _take_six(values: IntArray, indices: Any) -> Any:
    a, b, c, d, e, f = indices
    return values[a], values[b], values[c], values[d], values[e], values[f]


@inline_in_kernels
def add_product(
    totals: FloatArray, table: FloatArray, rows: IntArray, weights: FloatArray, zero_row: int = -1
) -> None:
    """Compute `totals += np.hstack(table[rows]) @ weights`, ignoring the padding of `table`.

    If the last row that `rows` can select is all zeros, pass its index as `zero_row` to skip work.
    """
    width, last = len(weights) // len(rows), len(totals) - 1
    for column in range(0, weights.shape[1], simd.TILE_COLUMNS):
        for first in range(0, len(totals), simd.TILE_ROWS):
            # A tile that extends past the last row computes that row repeatedly.
            tile_rows = (
                first, min(first + 1, last), min(first + 2, last),
                min(first + 3, last), min(first + 4, last), min(first + 5, last),
            )  # fmt: skip
            tile = simd.load_tile(totals, tile_rows, column)
            for block in range(len(rows)):
                sources = _take_six(rows[block], tile_rows)
                if min(sources) == zero_row:
                    continue
                for inner in range(width):
                    row = block * width + inner
                    tile = simd.add_outer_product(tile, table, sources, inner, weights, row, column)
            simd.store_tile(totals, tile_rows, column, tile)


@inline_in_kernels
def gather_rows(target: FloatArray, table: FloatArray, rows: IntArray) -> None:
    """Assign `target[:] = table[rows]`. The column count must be a multiple of `TILE_COLUMNS`."""
    for index in range(len(target)):
        for column in range(0, target.shape[1], simd.TILE_COLUMNS):
            simd.store_tile(target, (index,), column, simd.load_tile(table, (rows[index],), column))


@inline_in_kernels
def fill_zeros(target: FloatArray) -> None:
    """Assign `target[:] = 0`."""
    for index in range(target.size):
        target.flat[index] = 0


@inline_in_kernels
def _evaluate_quartic(coefficients: Any, x: Any) -> Any:
    a, b, c, d, e = coefficients
    return (((a * x + b) * x + c) * x + d) * x + e


@inline_in_kernels
def tanh(x: Any) -> Any:
    """Return tanh(`x`) within 1e-6. Unlike the C library's, it lets a loop be vectorized."""
    x = max(min(x, _TANH_LIMIT), -_TANH_LIMIT)
    return x * _evaluate_quartic(_TANH_P, x * x) / _evaluate_quartic(_TANH_Q, x * x)
