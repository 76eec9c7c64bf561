"""Checking what callers pass, and bringing it to the 0..255 scale that the metrics assume."""

from collections.abc import Collection

import numpy as np
from PIL import Image

from photic.errors import InputError
from photic.grade.pixels import as_pixels, peak_of

Picture = np.ndarray | Image.Image

_OVERSHOOT = 1e-3  # what rounding in a caller's own arithmetic may leave outside 0..1


def as_rgb(image: Picture, metric: str = "Scoring", smallest: int = 1) -> np.ndarray:
    """`image` as HxWx3, in its own type. Grey is repeated and alpha is dropped.

    `metric` is named in the error for an image with a side under `smallest`.
    """
    pixels, _ = as_pixels(image if isinstance(image, Image.Image) else np.asarray(image), None)
    if min(pixels.shape[:2]) < smallest:
        raise InputError(f"{metric} needs at least {smallest}x{smallest} pixels.")
    pixels = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1].repeat(3, axis=2)
    if pixels.dtype.kind == "f":  # enhancing clips more, but a score must be of what was given
        low, high = pixels.min(), pixels.max()
        if not -_OVERSHOOT <= low <= high <= 1 + _OVERSHOOT:
            raise InputError(f"Float images must lie from 0 to 1, not {low:g} to {high:g}.")
    return pixels


def as_pair(
    image: Picture, reference: Picture, metric: str = "Scoring", smallest: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    first, second = as_rgb(image, metric, smallest), as_rgb(reference, metric, smallest)
    if first.shape != second.shape:
        raise InputError(f"The image is {size_of(first)} but its reference is {size_of(second)}.")
    return first, second


def as_bytes(image: Picture, metric: str = "Scoring", smallest: int = 1) -> np.ndarray:
    """`image` as HxWx3 uint8, for the metrics that are defined on 256 levels."""
    pixels = as_rgb(image, metric, smallest)
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    scaled = np.multiply(pixels, scale_of(pixels), dtype=np.float32, order="C")
    return np.rint(scaled, out=scaled).astype(np.uint8)


def scale_of(pixels: np.ndarray) -> float:
    """The factor that takes `pixels` to 0..255."""
    return 255 / peak_of(pixels)


def levels(pixels: np.ndarray) -> np.ndarray:
    """`pixels` as doubles from 0 to 255, unrounded."""
    return np.multiply(pixels, scale_of(pixels), dtype=np.float64)


def size_of(pixels: np.ndarray) -> str:
    return f"{pixels.shape[1]}x{pixels.shape[0]}"


def check_variant(metric: str, variant: str, known: Collection[str]) -> None:
    if variant not in known:
        raise InputError(f"{metric} has no variant {variant!r}. Choose {' or '.join(known)}.")
