"""The blank margins of a mosaic or map, which a GeoTIFF marks with one value."""

from dataclasses import dataclass

import numpy as np

from photic.grade.pixels import peak_of
from photic.media.photos.pixels import has_alpha, without_alpha

_FLOAT_LEVEL = 2.0**-16


@dataclass(frozen=True)
class Blanks:
    where: np.ndarray
    value: float
    adds_alpha: bool

    @classmethod
    def of(cls, pixels: np.ndarray, text: bytes) -> "Blanks | None":
        """Find the pixels that have the value in GDAL's no-data tag.

        None if no pixel has it, and no grade could give it to one.
        """
        try:
            value = float(text.rstrip(b"\0"))
        except ValueError:
            return None
        colour = np.atleast_3d(without_alpha(pixels))
        where = (np.isnan(colour) if np.isnan(value) else colour == value).all(axis=2)
        if where.any():
            return cls(where, value, not has_alpha(pixels))
        return cls(where, value, False) if 0 <= value <= peak_of(pixels) else None

    def hidden(self, pixels: np.ndarray) -> np.ndarray:
        """Blanks made transparent, so that they have no say in the grade."""
        if self.adds_alpha:
            pixels = np.dstack([pixels, np.full(self.where.shape, peak_of(pixels), pixels.dtype)])
            pixels[self.where, -1] = 0
        if pixels.dtype.kind == "f":
            np.atleast_3d(without_alpha(pixels))[self.where] = 0
        return pixels

    def restored(self, pixels: np.ndarray) -> np.ndarray:
        """Blanks as they were. A sample that the grade made blank moves by one level."""
        pixels = (without_alpha(pixels) if self.adds_alpha else pixels).copy()
        colour = np.atleast_3d(without_alpha(pixels))
        level = max(np.finfo(pixels.dtype).eps, _FLOAT_LEVEL) if pixels.dtype.kind == "f" else 1
        colour[colour == self.value] = self.value - level if self.value else level
        colour[self.where] = self.value
        return pixels
