"""Matrix products, a block of registers at a time. No sum's order depends on the processor."""

from typing import NamedTuple

from studio.kernels.dense import TILE
from studio.kernels.jit import HAS_AVX512, inline, routine
from studio.kernels.vectors import Vector, load, peek, store, zeros
from studio.task import Array

# Four rows this wide fill half of the vector registers.
_WIDEST = 4 * TILE if HAS_AVX512 else TILE
_HALF = max(_WIDEST // 2, TILE)


class Matrix(NamedTuple):
    """Entry (i, j) lies at flat index `start + i * row_step + j * column_step` of `data`."""

    data: Array
    start: int
    row_step: int
    column_step: int


@inline
def _four_rows(
    zero: Vector, out: Matrix, a: Matrix, b: Matrix, depth: int, i: int, j: int, apart: bool
) -> None:
    to, pitch = out.start + i * out.row_step + j, out.row_step
    s0 = s1 = s2 = s3 = zero
    if not apart:
        s0, s1 = load(out.data, to, zero), load(out.data, to + pitch, zero)
        s2, s3 = load(out.data, to + 2 * pitch, zero), load(out.data, to + 3 * pitch, zero)
    left, right = a.start + i * a.row_step, b.start + j
    for _ in range(depth):
        row = load(b.data, right, zero)
        s0 += peek(a.data, left) * row
        s1 += peek(a.data, left + a.row_step) * row
        s2 += peek(a.data, left + 2 * a.row_step) * row
        s3 += peek(a.data, left + 3 * a.row_step) * row
        left, right = left + a.column_step, right + b.row_step
    if apart:
        s0, s1 = s0 + load(out.data, to, zero), s1 + load(out.data, to + pitch, zero)
        s2 += load(out.data, to + 2 * pitch, zero)
        s3 += load(out.data, to + 3 * pitch, zero)
    store(out.data, to, s0)
    store(out.data, to + pitch, s1)
    store(out.data, to + 2 * pitch, s2)
    store(out.data, to + 3 * pitch, s3)


@inline
def _one_row(out: Matrix, a: Matrix, b: Matrix, depth: int, i: int, j: int, apart: bool) -> None:
    to, zero = out.start + i * out.row_step + j, zeros(TILE)
    before = load(out.data, to, zero)
    sums = zero if apart else before
    for k in range(depth):
        factor = peek(a.data, a.start + i * a.row_step + k * a.column_step)
        sums += factor * load(b.data, b.start + k * b.row_step + j, zero)
    store(out.data, to, sums + before if apart else sums)


@routine
def add_product(
    out: Matrix, a: Matrix, b: Matrix, rows: int, depth: int, width: int, apart: bool
) -> None:
    """out += a @ b, for (rows, depth) and (depth, width). Only `a` may have a column step but 1.

    The width is in whole tiles. Terms are added to `out` in order, or first summed `apart`.
    """
    whole = rows // 4 * 4
    for i in range(0, whole, 4):
        j = 0
        while j + _WIDEST <= width:
            _four_rows(zeros(_WIDEST), out, a, b, depth, i, j, apart)
            j += _WIDEST
        if HAS_AVX512 and j + _HALF <= width:
            _four_rows(zeros(_HALF), out, a, b, depth, i, j, apart)
            j += _HALF
        if HAS_AVX512 and j < width:
            _four_rows(zeros(TILE), out, a, b, depth, i, j, apart)
    for i in range(whole, rows):
        for j in range(0, width, TILE):
            _one_row(out, a, b, depth, i, j, apart)


@routine
def add_split_product(out: Matrix, a: Matrix, b: Matrix, rows: int, depth: int, width: int) -> None:
    """The same, with even and odd terms summed apart, which is how `dense.combine` rounds."""
    for odd in range(2):
        left = Matrix(a.data, a.start + odd * a.column_step, a.row_step, 2 * a.column_step)
        right = Matrix(b.data, b.start + odd * b.row_step, 2 * b.row_step, 1)
        add_product(out, left, right, rows, (depth + 1 - odd) // 2, width, odd == 1)
