"""The loops that grade Y, Cb and Cr planes where they lie, from a lattice of changes.

The pixels of a quad, the two by two that share a chroma sample, differ in luma alone. So only
its darkest and brightest are looked up, and the rest lie on the line between the two results.
That halves the lookups. A quad that spans a sharp edge has every pixel looked up.
"""

from typing import Any

import numpy as np
from numba import float32, int32, uint64

from photic.compiling import compiled, inlined
from photic.grade import kernels
from photic.grade.kernels import BLOCK, LANE_BITS, WEIGHT_BITS

# Code values are fractions of 2 ** bits, so limited-range black (1/16) and neutral chroma (1/2)
# are nodes at every bit depth.
SIZE = 49
MAX_BITS = 12
# A lane holds a change, from -1 to 1, plus one.
_LANE_ONE = 1 << (LANE_BITS - 1)
_LANES = sum(1 << (lane * LANE_BITS) for lane in range(3))
_SHARP_EDGE = 1 / 6
# Quads in a block: each takes two slots, for its darkest pixel and its brightest.
_QUADS = BLOCK // 2
# The rows of a block's floats: four pixels and their chroma, graded in place, and their range.
_TOP, _BOTTOM, _CB, _CR, _LOW, _HIGH = (row * _QUADS for row in (0, 2, 4, 5, 6, 7))


def pack(changes: np.ndarray) -> np.ndarray:
    """The words for `grade_planes`, from each node's change as a fraction of the code range."""
    nodes = kernels.padded(changes.reshape(SIZE, SIZE, SIZE, 3))
    nodes += 1
    return kernels.pack(nodes, float(1 << MAX_BITS), MAX_BITS + 1)


@compiled
def blend(before: np.ndarray, after: np.ndarray, share: float) -> np.ndarray:
    """Packed words, `share` of the way from one table to another."""
    whole = 1 << WEIGHT_BITS
    weight, rounding = uint64(round(share * whole)), uint64(_LANES * (whole // 2))
    colours = uint64(_LANES * ((2 << MAX_BITS) - 1))
    words = np.empty_like(before)
    for i in range(len(words)):
        mixed = before[i] * (uint64(whole) - weight) + after[i] * weight + rounding
        words[i] = (mixed >> uint64(WEIGHT_BITS)) & colours
    return words


@compiled
def transform(colours: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`colours @ matrix` for Nx3 floats. NumPy's would wake threads that then spin for a while."""
    result = np.empty(colours.shape, np.float32)
    for i in range(len(colours)):
        a, b, c = colours[i, 0], colours[i, 1], colours[i, 2]
        for k in range(3):
            result[i, k] = a * matrix[0, k] + b * matrix[1, k] + c * matrix[2, k]
    return result


@inlined
def _locate(scratch: np.ndarray, i: int, y: Any, cb: Any, cr: Any, levels: Any, span: Any) -> None:
    start = (levels - span) * float32(0.5)
    first = kernels.position(y, levels, SIZE, WEIGHT_BITS)
    second = kernels.position(cb - start, span, SIZE, WEIGHT_BITS)
    third = kernels.position(cr - start, span, SIZE, WEIGHT_BITS)
    kernels.locate(scratch, i, first, second, third, SIZE, WEIGHT_BITS)


@inlined
def _change(word: int, channel: int, levels: Any) -> Any:
    """A lane as a change of code value, plus the half that makes truncation round."""
    lane = float32(int32(kernels.unpack(word, channel, LANE_BITS)))
    return lane * (levels * float32(1 / _LANE_ONE)) + (float32(0.5) - levels)


@inlined
def _load(
    top: np.ndarray, bottom: np.ndarray, cb: np.ndarray, cr: np.ndarray, quads: Any, step: int
) -> None:
    for i in range(len(cb)):
        a, b = float32(top[step * i]), float32(top[step * i + step - 1])
        c, d = float32(bottom[step * i]), float32(bottom[step * i + step - 1])
        quads[_TOP + i], quads[_TOP + _QUADS + i] = a, b
        quads[_BOTTOM + i], quads[_BOTTOM + _QUADS + i] = c, d
        quads[_LOW + i] = _least(_least(a, b), _least(c, d))
        quads[_HIGH + i] = _most(_most(a, b), _most(c, d))
        quads[_CB + i], quads[_CR + i] = cb[i], cr[i]


@inlined
def _least(a: Any, b: Any) -> Any:
    return a if a < b else b  # one instruction, where min() must also think of NaN


@inlined
def _most(a: Any, b: Any) -> Any:
    return a if a > b else b


@inlined
def _store(row: np.ndarray, quads: np.ndarray, at: int, step: int, levels: Any) -> None:
    for i in range(len(row) // step):
        for column in range(step):
            value = _most(quads[at + column * _QUADS + i], float32(0))
            row[step * i + column] = int32(_least(value, levels - float32(1)))


@inlined
def _grade_between(quads: np.ndarray, ends: np.ndarray, count: int, levels: Any) -> None:
    for i in range(count):
        dark = ends[i] | uint64(ends[BLOCK + i]) << uint64(32)
        bright = ends[_QUADS + i] | uint64(ends[BLOCK + _QUADS + i]) << uint64(32)
        low, mean = quads[_LOW + i], float32(0)
        per_level = float32(1) / (quads[_HIGH + i] - low + float32(1e-6))
        base = _change(dark, 0, levels)
        rise = _change(bright, 0, levels) - base
        for pixel in range(4):
            share = (quads[pixel * _QUADS + i] - low) * per_level
            quads[pixel * _QUADS + i] += base + rise * share
            mean += share * float32(0.25)
        cb, cr = _change(dark, 1, levels), _change(dark, 2, levels)
        quads[_CB + i] += cb + (_change(bright, 1, levels) - cb) * mean
        quads[_CR + i] += cr + (_change(bright, 2, levels) - cr) * mean


@inlined
def _find_sharp(quads: np.ndarray, count: int, edge: Any, found: np.ndarray) -> int:
    """List in `found` the quads that span an edge, and return how many there are."""
    total: Any = int32(0)
    for i in range(count):  # vectorised, and in most blocks all that is needed
        total = int32(total + (quads[_HIGH + i] - quads[_LOW + i] > edge))
    listed = i = 0
    while listed < total:
        found[listed] = i
        listed += quads[_HIGH + i] - quads[_LOW + i] > edge
        i += 1
    return listed


@compiled
def grade_planes(
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    luma_rows: np.ndarray,
    width: int,
    columns: tuple[int, ...],
    words: np.ndarray,
    bits: int,
    chroma_span: float,
) -> None:
    """Grade in place the first `width` samples of each row of two chroma planes, and their luma.

    `luma_rows` holds the two rows of `luma` that each chroma row serves, which may be the same.
    `columns` is a tuple as long as a chroma sample is wide, which makes that a constant.
    The lattice covers `chroma_span` of the chroma range, about its middle.
    """
    step, levels, span = len(columns), float32(1 << bits), float32(chroma_span * (1 << bits))
    edge = levels * float32(_SHARP_EDGE)
    scratch, quads = kernels.new_scratch(), np.empty(8 * _QUADS, np.float32)
    # Words are kept in halves, since loading 64 bits at a time would halve the vectors' length.
    ends = np.empty(2 * BLOCK, np.uint32)
    sharp = np.empty(_QUADS, np.intp)
    for row in range(len(luma_rows)):
        for start in range(0, width, _QUADS):
            stop = min(start + _QUADS, width)
            top = luma[luma_rows[row, 0]][step * start : step * stop]
            bottom = luma[luma_rows[row, 1]][step * start : step * stop]
            cb, cr = blue[row][start:stop], red[row][start:stop]
            count = len(cb)
            _load(top, bottom, cb, cr, quads, step)
            for i in range(count):
                u, v = quads[_CB + i], quads[_CR + i]
                _locate(scratch, i, quads[_LOW + i], u, v, levels, span)
                _locate(scratch, _QUADS + i, quads[_HIGH + i], u, v, levels, span)
            for first in range(0, BLOCK, _QUADS):
                for i in range(count):
                    word = kernels.blend_packed(scratch, first + i, words, SIZE)
                    ends[first + i], ends[BLOCK + first + i] = word, word >> uint64(32)
            _grade_between(quads, ends, count, levels)
            for i in sharp[: _find_sharp(quads, count, edge, sharp)]:
                quads[_CB + i], quads[_CR + i] = u, v = float32(cb[i]), float32(cr[i])
                for pixel in range(4):
                    y = float32((top if pixel < 2 else bottom)[step * i + pixel % step])
                    _locate(scratch, 0, y, u, v, levels, span)
                    word = kernels.blend_packed(scratch, 0, words, SIZE)
                    quads[pixel * _QUADS + i] = y + _change(word, 0, levels)
                    quads[_CB + i] += _change(word, 1, levels) * float32(0.25)
                    quads[_CR + i] += _change(word, 2, levels) * float32(0.25)
            _store(top, quads, _TOP, step, levels)
            _store(bottom, quads, _BOTTOM, step, levels)
            _store(cb, quads, _CB, 1, levels)
            _store(cr, quads, _CR, 1, levels)
