"""Choosing JPEG settings that lose nothing visible, by trying them on patches of the picture."""

import imagecodecs
import numpy as np

_TRANSPARENT_DB = 42
_LADDER = (95, 97, 98)
# Grading amplifies colour detail, so chroma is stored in full. Past this size no screen shows
# the difference, and a picture may keep the subsampling that it came with.
_FULL_CHROMA_PIXELS = 20_000_000
_PATCH, _PATCHES_A_SIDE = 32, 8


def settings(pixels: np.ndarray, quality: int | None, subsampling: str) -> tuple[int, str]:
    """The quality and subsampling for a picture. `subsampling` is that of its source."""
    if pixels.shape[0] * pixels.shape[1] <= _FULL_CHROMA_PIXELS:
        subsampling = "444"
    if quality is not None or pixels.dtype != np.uint8:
        return quality or _LADDER[0], subsampling
    *cheaper, best = dict.fromkeys([(_LADDER[0], subsampling), *((q, "444") for q in _LADDER)])
    rows, columns = map(_patch_indices, pixels.shape[:2])
    sample = pixels[rows].take(columns, axis=1)  # an axis at a time is many times as fast as np.ix_
    return next((choice for choice in cheaper if _is_transparent(sample, *choice)), best)


def _patch_indices(length: int) -> np.ndarray:
    """Runs spread along a side, on the grid of the picture's own blocks."""
    if length <= _PATCH * _PATCHES_A_SIDE:
        return np.arange(length)
    starts = np.linspace(0, length // _PATCH - 1, _PATCHES_A_SIDE).astype(int) * _PATCH
    return (starts[:, None] + np.arange(_PATCH)).ravel()


def _is_transparent(sample: np.ndarray, quality: int, subsampling: str) -> bool:
    encoded = imagecodecs.jpeg8_encode(sample, quality, subsampling=subsampling)
    decoded = imagecodecs.jpeg8_decode(encoded)
    difference = np.maximum(decoded, sample) - np.minimum(decoded, sample)
    if subsampling != "444":  # colour bleeds across the seams between patches
        inner = (np.arange(max(sample.shape)) + 2) % _PATCH >= 4
        difference = difference[inner[: len(sample)]].compress(inner[: sample.shape[1]], axis=1)
    error = np.square(difference, dtype=np.uint16).mean()
    return bool(error <= 255**2 / 10 ** (_TRANSPARENT_DB / 10))
