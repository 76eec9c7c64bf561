"""The blank margins of a mosaic or map, which a GeoTIFF marks with one value."""

from dataclasses import dataclass

import numpy as np

from photic.grade.pixels import peak_of
from photic.media.photos.pixels import has_alpha, without_alpha


@dataclass(frozen=True)
class Blanks:
    where: np.ndarray
    value: float
    had_alpha: bool

    @classmethod
    def of(cls, pixels: np.ndarray, text: bytes) -> "Blanks | None":
        """Find the pixels that have the value in GDAL's no-data tag."""
        try:
            value = float(text.rstrip(b"\0"))
        except ValueError:
            return None
        colour = np.atleast_3d(without_alpha(pixels))
        where = (np.isnan(colour) if np.isnan(value) else colour == value).all(axis=2)
        return cls(where, value, has_alpha(pixels)) if where.any() else None

    def hidden(self, pixels: np.ndarray) -> np.ndarray:
        """Blanks made transparent, so that they have no say in the grade."""
        if not self.had_alpha:
            pixels = np.dstack([pixels, np.full(self.where.shape, peak_of(pixels), pixels.dtype)])
            pixels[self.where, -1] = 0
        if pixels.dtype.kind == "f":
            pixels[self.where, :-1] = 0
        return pixels

    def restored(self, pixels: np.ndarray) -> np.ndarray:
        """Blanks as they were. A sample that the grade made blank moves by one level."""
        pixels = (pixels if self.had_alpha else without_alpha(pixels)).copy()
        colour = np.atleast_3d(without_alpha(pixels))
        if pixels.dtype.kind == "u":
            colour[colour == self.value] = self.value - 1 if self.value else 1
        colour[self.where] = self.value
        return pixels
