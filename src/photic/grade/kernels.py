"""Tetrahedral interpolation in a 3D lattice: the loops that touch every pixel.

Pixels go through in blocks, in three passes: find the corners and weights, blend the corners,
store. Only the blend looks anything up, so the other two passes vectorise.

Samples of up to 10 bits blend all three channels at once, packed in one 64-bit word. Deeper
samples and floats blend in float32.
"""

from typing import Any

import numpy as np
from numpy import float32, int32, uint32, uint64

from photic.compiling import compiled, inlined

BLOCK = 512
# A position on an axis is a node number with 16 fractional bits.
FRACTION_BITS = 16
# A packed word has three 21-bit lanes: 13 bits of colour, times a weight of 8 bits.
LANE_BITS = 21
WEIGHT_BITS = 8
_COLOUR_BITS = LANE_BITS - WEIGHT_BITS

# The rows of a block's scratch array: three corners, and the weights of the steps between them.
_ORIGIN, _SECOND, _THIRD, _LARGEST, _MIDDLE, _SMALLEST = (row * BLOCK for row in range(6))


def padded(table: np.ndarray) -> np.ndarray:
    """An NxNxNx3 table as float32 rows, with room for the weightless corners past its end."""
    size = len(table)
    nodes = np.zeros((size**3 + size**2 + size + 1, 3), np.float32)
    nodes[: size**3] = table.reshape(-1, 3)
    return nodes


@compiled
def pack(nodes: np.ndarray, peak: float, bits: int) -> np.ndarray:
    """One word for each of the `padded` nodes, scaled so that 1.0 is `peak` of `bits` bits."""
    one = 1 << (_COLOUR_BITS - bits)
    scale, top = float32(peak * one), float32(((1 << bits) - 1) * one)
    words = np.empty(len(nodes), np.uint64)
    for node in range(len(nodes)):
        word: Any = 0
        for channel in range(3):
            colour = min(max(nodes[node, channel] * scale, float32(0)), top)
            # Half a level is added here, so that unpacking rounds by dropping bits.
            word |= (int32(colour + float32(0.5)) + one // 2) << (channel * LANE_BITS)
        words[node] = word
    return words


@inlined
def new_scratch() -> np.ndarray:
    return np.empty(6 * BLOCK, np.uint32)


@inlined
def position(sample: Any, peak: float, size: int, weight_bits: int) -> Any:
    """Where a sample in 0..`peak` lies on an axis of `size` nodes, rounded to `weight_bits`."""
    end, half = (size - 1) << FRACTION_BITS, (1 << (FRACTION_BITS - weight_bits)) >> 1
    if isinstance(sample, np.uint8):  # needs no clipping, and is exact enough in integers
        return uint32(sample * uint32(end // 255) + half)
    last = float32(end)
    place = float32(sample) * (last / float32(peak))
    place = place if place > 0 else float32(0)  # also catches NaN
    place = place if place < last else last
    return uint32(int32(place + float32(half)))


@inlined
def _node_and_key(place: Any, stride: Any) -> tuple[Any, Any]:
    # NumPy's functions stay in 32 bits. Operators would widen to 64, and halve the vectors.
    shift = uint32(FRACTION_BITS)
    node = np.multiply(np.right_shift(place, shift), stride)
    return node, np.bitwise_or(np.left_shift(place, shift), stride)


@inlined
def locate(scratch: np.ndarray, i: int, x: int, y: int, z: int, size: int, bits: int) -> None:
    """Note in slot `i` the tetrahedron around three `position`s, with weights of `bits` bits.

    Its corners are reached by stepping along the axes in order of falling fraction. Each
    axis's stride rides below its fraction, so that ordering them needs no branch.
    """
    x_node, a = _node_and_key(x, uint32(size * size))
    y_node, b = _node_and_key(y, uint32(size))
    z_node, c = _node_and_key(z, uint32(1))
    origin = np.add(np.add(x_node, y_node), z_node)
    largest, smallest = max(a, b, c), min(a, b, c)
    middle = max(min(a, b), min(max(a, b), c))
    second = uint32(origin + (largest & 0xFFFF))
    scratch[_ORIGIN + i] = origin
    scratch[_SECOND + i] = second
    scratch[_THIRD + i] = second + (middle & 0xFFFF)
    scratch[_LARGEST + i] = largest >> (32 - bits)
    scratch[_MIDDLE + i] = middle >> (32 - bits)
    scratch[_SMALLEST + i] = smallest >> (32 - bits)


@inlined
def _corners(scratch: np.ndarray, i: int, size: int) -> tuple[Any, ...]:
    origin = uint64(scratch[_ORIGIN + i])
    far = origin + uint64(size * size + size + 1)
    return origin, uint64(scratch[_SECOND + i]), uint64(scratch[_THIRD + i]), far


@inlined
def blend_packed(scratch: np.ndarray, i: int, words: np.ndarray, size: int) -> int:
    """The packed colour of slot `i`. Lanes borrow from each other, but the sum repays it."""
    a, b, c, d = _corners(scratch, i, size)
    return (
        (words[a] << uint64(WEIGHT_BITS))
        + (words[b] - words[a]) * uint64(scratch[_LARGEST + i])
        + (words[c] - words[b]) * uint64(scratch[_MIDDLE + i])
        + (words[d] - words[c]) * uint64(scratch[_SMALLEST + i])
    )


@inlined
def unpack(word: Any, channel: int, bits: int) -> Any:
    return (word >> uint64((channel + 1) * LANE_BITS - bits)) & uint64((1 << bits) - 1)


@inlined
def _locate_interleaved(
    scratch: np.ndarray, samples: np.ndarray, step: int, peak: float, size: int, bits: int
) -> None:
    for i in range(len(samples) // step):
        x = position(samples[step * i], peak, size, bits)
        y = position(samples[step * i + 1], peak, size, bits)
        z = position(samples[step * i + 2], peak, size, bits)
        locate(scratch, i, x, y, z, size, bits)


@compiled
def grade_bytes(
    source: np.ndarray, target: np.ndarray, channels: tuple[int, ...], words: np.ndarray, size: int
) -> None:
    """Grade flat, interleaved 8-bit samples. `target` may be `source`.

    `channels` is a tuple as long as a pixel, which makes that length a compile-time constant.
    """
    step = len(channels)
    scratch, blended = new_scratch(), np.empty(BLOCK, np.uint64)
    for start in range(0, len(source), step * BLOCK):
        samples, out = source[start : start + step * BLOCK], target[start : start + step * BLOCK]
        count = len(samples) // step
        _locate_interleaved(scratch, samples, step, 255, size, WEIGHT_BITS)
        for i in range(count):
            blended[i] = blend_packed(scratch, i, words, size)
        for i in range(count):
            for channel in range(3):
                out[step * i + channel] = unpack(blended[i], channel, 8)
            if step == 4:
                out[step * i + 3] = samples[step * i + 3]


@compiled
def grade_deep(
    source: np.ndarray,
    target: np.ndarray,
    channels: tuple[int, ...],
    nodes: np.ndarray,
    size: int,
    peak: float,
) -> None:
    """As `grade_bytes`, for integers in 0..`peak` or floats in 0..1, from flat `padded` nodes."""
    step = len(channels)
    scratch, blended = new_scratch(), np.empty(3 * BLOCK, np.float32)
    unit, top = float32(1 / (1 << FRACTION_BITS)), float32(peak)
    rounding = float32(0.5 if peak > 1 else 0)
    for start in range(0, len(source), step * BLOCK):
        samples, out = source[start : start + step * BLOCK], target[start : start + step * BLOCK]
        count = len(samples) // step
        _locate_interleaved(scratch, samples, step, peak, size, FRACTION_BITS)
        weights = scratch.view(np.float32)
        for slot in range(_LARGEST, len(scratch)):
            weights[slot] = float32(int32(scratch[slot])) * unit
        for i in range(count):
            a, b, c, d = _corners(scratch, i, size)
            u, v, w = weights[_LARGEST + i], weights[_MIDDLE + i], weights[_SMALLEST + i]
            for channel in range(3):
                k, n = uint64(channel), uint64(3)
                blended[channel * BLOCK + i] = (
                    nodes[n * a + k] * (float32(1) - u)
                    + nodes[n * b + k] * (u - v)
                    + nodes[n * c + k] * (v - w)
                    + nodes[n * d + k] * w
                )
        for i in range(count):
            for channel in range(3):
                colour = blended[channel * BLOCK + i] * top
                colour = colour if colour > 0 else float32(0)
                out[step * i + channel] = (colour if colour < top else top) + rounding
            if step == 4:
                out[step * i + 3] = samples[step * i + 3]
