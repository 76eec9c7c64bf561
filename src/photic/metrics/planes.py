"""The single-channel views of an 8-bit RGB image that several metrics share."""

from typing import NamedTuple

import cv2
import numpy as np

from photic.metrics.tiling import strips

WINDOW_MARGIN = 3
_WINDOW = cv2.getGaussianKernel(2 * WINDOW_MARGIN + 1, 7 / 6)
_ROUNDING_NOISE = 1e-10


def grey(rgb: np.ndarray) -> np.ndarray:
    """MATLAB's rgb2gray. Three-digit weights would move NIQE by up to 0.09."""
    return _weighted(rgb, (298_936, 587_043, 114_021), 1_000_000, 0)


def studio_luma(rgb: np.ndarray) -> np.ndarray:
    """The Y of MATLAB's rgb2ycbcr, from 16 to 235."""
    return _weighted(rgb, (65_481, 128_553, 24_966), 255_000, 16)


def _weighted(rgb: np.ndarray, weights: tuple[int, ...], divisor: int, offset: int) -> np.ndarray:
    # In whole numbers, since exact halves occur and must round up.
    plane = np.empty(rgb.shape[:2], np.uint8)
    for rows, _, _ in strips(rgb):
        channels = zip(cv2.split(rgb[rows]), weights, strict=True)
        total = sum(channel * np.int32(weight) for channel, weight in channels)
        plane[rows] = (total + (offset * divisor + divisor // 2)) // divisor
    return plane


def opponents(
    red: np.ndarray, green: np.ndarray, blue: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Red against green, and yellow against blue, from floating-point channels."""
    return red - green, (red + green) / 2 - blue


def float_channels(rgb: np.ndarray) -> list[np.ndarray]:
    return [channel.astype(np.float32) for channel in cv2.split(rgb)]


def magnitude(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    # np.hypot is slow, and cv2.magnitude's last digit varies with where the arrays lie in memory.
    return np.sqrt(across * across + down * down)


def histogram(plane: np.ndarray) -> np.ndarray:
    """How many pixels of a uint8 plane have each of the 256 values."""
    return sum(
        (np.bincount(plane[rows].ravel(), minlength=256) for rows, _, _ in strips(plane)),
        start=np.zeros(256, np.int64),
    )


class LocalContrast(NamedTuple):
    normalised: np.ndarray  # the mean-subtracted, contrast-normalised (MSCN) coefficients
    mean: np.ndarray
    deviation: np.ndarray


def local_contrast(plane: np.ndarray, rows: slice) -> LocalContrast:
    """Statistics in a 7x7 Gaussian window around the pixels in `rows`, as float32."""
    values = plane.astype(np.float64)
    mean, square = (
        cv2.sepFilter2D(power, -1, _WINDOW, _WINDOW, borderType=cv2.BORDER_REPLICATE)[rows]
        for power in (values, values * values)
    )
    deviation = np.sqrt(np.abs((square - mean * mean).astype(np.float32)))
    difference = (values[rows] - mean).astype(np.float32)
    # NIQE and FADE count signs, which in flat areas would otherwise vary with the processor.
    difference[np.abs(difference) < _ROUNDING_NOISE] = 0
    return LocalContrast(difference / (deviation + 1), mean.astype(np.float32), deviation)
