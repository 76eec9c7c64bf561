"""The loop that grades Y, Cb and Cr planes where they lie.

The pixels of a quad, the two by two that share a chroma sample, differ in luma alone. So only
its darkest and brightest are looked up, and the rest lie on the line between the two results.
That halves the lookups. A quad that spans a sharp edge has every pixel looked up.
"""

import numpy as np
from numba import float32, int32, uint64

from photic.compiling import compiled, inlined
from photic.grade import kernels
from photic.grade.kernels import BLOCK, LANE_BITS, WEIGHT_BITS

# Code values are fractions of 2 ** bits, so limited-range black (1/16) and neutral chroma (1/2)
# are nodes at every bit depth.
SIZE = 33
MAX_BITS = 12
# Packed lanes span -0.5..1.5, since nodes beyond the gamut lie beyond the range of codes.
_HEADROOM = 0.5
_LANE_ONE = 1 << (LANE_BITS - 1)
_SHARP_EDGE = 5 / (SIZE - 1)
# Quads in a block: each takes two slots, for its darkest pixel and its brightest.
_QUADS = BLOCK // 2
# The rows of a block's floats: four pixels and their chroma, graded in place, and their range.
_TOP, _BOTTOM, _CB, _CR, _LOW, _HIGH = (row * _QUADS for row in (0, 2, 4, 5, 6, 7))


def pack(nodes: np.ndarray) -> np.ndarray:
    """The words for `grade_planes`, from `kernels.padded` nodes."""
    return kernels.pack(nodes + np.float32(_HEADROOM), float(1 << MAX_BITS), MAX_BITS + 1)


@inlined
def _locate(scratch: np.ndarray, i: int, y: float, cb: float, cr: float, levels: float) -> None:
    first = kernels.position(y, levels, SIZE, WEIGHT_BITS)
    second = kernels.position(cb, levels, SIZE, WEIGHT_BITS)
    third = kernels.position(cr, levels, SIZE, WEIGHT_BITS)
    kernels.locate(scratch, i, first, second, third, SIZE, WEIGHT_BITS)


@inlined
def _value(word: int, channel: int, levels: float) -> float:
    """A lane as a code value, plus the half that makes truncation round."""
    lane = float32(int32(kernels.unpack(word, channel, LANE_BITS)))
    return lane * (levels * float32(1 / _LANE_ONE)) + (float32(0.5) - levels * float32(_HEADROOM))


@inlined
def _code(value: float, levels: float) -> int:
    return min(max(int32(value), int32(0)), int32(levels - float32(1)))


@inlined
def _load(top: np.ndarray, bottom: np.ndarray, quads: np.ndarray, step: int) -> None:
    for i in range(len(top) // step):
        a, b = int32(top[step * i]), int32(top[step * i + step - 1])
        c, d = int32(bottom[step * i]), int32(bottom[step * i + step - 1])
        quads[_TOP + i], quads[_TOP + _QUADS + i] = a, b
        quads[_BOTTOM + i], quads[_BOTTOM + _QUADS + i] = c, d
        quads[_LOW + i], quads[_HIGH + i] = min(a, b, c, d), max(a, b, c, d)


@inlined
def _store(row: np.ndarray, quads: np.ndarray, at: int, step: int, levels: float) -> None:
    for i in range(len(row) // step):
        for column in range(step):
            row[step * i + column] = _code(quads[at + column * _QUADS + i], levels)


@inlined
def _grade_between(quads: np.ndarray, ends: np.ndarray, count: int, levels: float) -> None:
    for i in range(count):
        dark = ends[i] | uint64(ends[BLOCK + i]) << uint64(32)
        bright = ends[_QUADS + i] | uint64(ends[BLOCK + _QUADS + i]) << uint64(32)
        low, mean = quads[_LOW + i], float32(0)
        per_level = float32(1) / (quads[_HIGH + i] - low + float32(1e-6))
        base = _value(dark, 0, levels)
        rise = _value(bright, 0, levels) - base
        for pixel in range(4):
            share = (quads[pixel * _QUADS + i] - low) * per_level
            quads[pixel * _QUADS + i] = base + rise * share
            mean += share * float32(0.25)
        cb, cr = _value(dark, 1, levels), _value(dark, 2, levels)
        quads[_CB + i] = cb + (_value(bright, 1, levels) - cb) * mean
        quads[_CR + i] = cr + (_value(bright, 2, levels) - cr) * mean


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
) -> None:
    """Grade in place the first `width` samples of each row of two chroma planes, and their luma.

    `luma_rows` holds the two rows of `luma` that each chroma row serves, which may be the same.
    `columns` is a tuple as long as a chroma sample is wide, which makes that a constant.
    """
    step, levels = len(columns), float32(1 << bits)
    edge = levels * float32(_SHARP_EDGE)
    scratch, quads = kernels.new_scratch(), np.empty(8 * _QUADS, np.float32)
    # Words are kept in halves, since loading 64 bits at a time would halve the vectors' length.
    ends = np.empty(2 * BLOCK, np.uint32)
    for row in range(len(luma_rows)):
        for start in range(0, width, _QUADS):
            stop = min(start + _QUADS, width)
            top = luma[luma_rows[row, 0]][step * start : step * stop]
            bottom = luma[luma_rows[row, 1]][step * start : step * stop]
            cb, cr = blue[row][start:stop], red[row][start:stop]
            count = len(cb)
            _load(top, bottom, quads, step)
            for i in range(count):
                u, v = cb[i], cr[i]
                _locate(scratch, i, quads[_LOW + i], u, v, levels)
                _locate(scratch, _QUADS + i, quads[_HIGH + i], u, v, levels)
            for i in range(count):
                for end in range(2):
                    slot = end * _QUADS + i
                    word = kernels.blend_packed(scratch, slot, words, SIZE)
                    ends[slot], ends[BLOCK + slot] = word, word >> uint64(32)
            _grade_between(quads, ends, count, levels)
            for i in range(count):
                if quads[_HIGH + i] - quads[_LOW + i] <= edge:
                    continue
                quads[_CB + i] = quads[_CR + i] = 0
                for pixel in range(4):
                    y = (top if pixel < 2 else bottom)[step * i + pixel % step]
                    _locate(scratch, 0, y, cb[i], cr[i], levels)
                    word = kernels.blend_packed(scratch, 0, words, SIZE)
                    quads[pixel * _QUADS + i] = _value(word, 0, levels)
                    quads[_CB + i] += _value(word, 1, levels) * float32(0.25)
                    quads[_CR + i] += _value(word, 2, levels) * float32(0.25)
            _store(top, quads, _TOP, step, levels)
            _store(bottom, quads, _BOTTOM, step, levels)
            _store(cb, quads, _CB, 1, levels)
            _store(cr, quads, _CR, 1, levels)
