"""The small picture that a model estimates a grade from."""

import numpy as np

from photic.grade.pixels import check_range, peak_of
from photic.grade.spaces import ColourSpace


def grid(length: int, count: int) -> np.ndarray:
    """The indices at the centres of `count` equal parts of `length`."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


def thumbnail(pixels: np.ndarray, size: int, space: ColourSpace | None = None) -> np.ndarray:
    """`size` x `size` x 3 float32 sRGB samples in 0..1 of an HxWxC image.

    Pixels are picked, not averaged: that costs the same at any resolution and keeps the
    distribution of colours, which is what a grade is estimated from.
    """
    height, width, channels = pixels.shape
    rows, columns = grid(height, size)[:, None], grid(width, size)
    if pixels.flags.c_contiguous:  # several times as fast as the general form
        picked = pixels.reshape(-1, channels).take(rows * width + columns, axis=0)
    else:
        picked = pixels[rows, columns]
    check_range(picked)
    samples = picked.reshape(-1, channels).astype(np.float32) / peak_of(pixels)
    if channels in (2, 4):
        samples = _without_hidden(samples)
    colours = np.clip(samples[:, :3] if channels > 2 else samples[:, [0, 0, 0]], 0, 1)
    if space is not None:
        colours = space.to_srgb(colours).astype(np.float32)
    return colours.reshape(size, size, 3)


def _without_hidden(samples: np.ndarray) -> np.ndarray:
    """Fill the places of fully transparent samples, such as a mosaic's margin, with the rest."""
    hidden = samples[:, -1] <= 0
    visible = samples[~hidden]
    if len(visible):
        samples[hidden] = visible[grid(len(visible), len(samples) - len(visible))]
    return samples
