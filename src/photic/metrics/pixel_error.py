"""MSE, RMSE and PSNR, over all three channels."""

import math

from skimage.metrics import mean_squared_error

from photic.metrics.inputs import Picture, as_pair, levels
from photic.metrics.tiling import strips


def mse(image: Picture, reference: Picture) -> float:
    """Mean squared error with pixels from 0 to 1, whatever their type. Lower is better."""
    first, second = as_pair(image, reference)
    total = sum(
        mean_squared_error(levels(first[rows]), levels(second[rows])) * first[rows].size
        for rows, _, _ in strips(first)
    )
    return float(total / first.size / 255**2)


def rmse(image: Picture, reference: Picture) -> float:
    """The root of `mse`, from 0 to 1. The MIEN and RSFDM-Net papers call this "MSE"."""
    return math.sqrt(mse(image, reference))


def psnr(image: Picture, reference: Picture) -> float:
    """Peak signal-to-noise ratio in dB. Higher is better; equal images give infinity."""
    return decibels(mse(image, reference))


def decibels(mean_square: float) -> float:
    return 10 * math.log10(1 / mean_square) if mean_square else math.inf
