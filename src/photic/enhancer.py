"""Enhancing images that are already in memory."""

from collections.abc import Callable
from os import PathLike
from typing import Protocol

import numpy as np
from PIL import Image

from photic.errors import ModelError
from photic.grade.grade import Grade, check_strength
from photic.grade.pixels import AnyImage, as_pixels, map_pixels
from photic.grade.spaces import ColourSpace
from photic.grade.thumbnail import thumbnail
from photic.models.catalogue import DEFAULT_MODEL
from photic.models.model import GradeModel, SpatialModel, load_model
from photic.models.spatial import enhance_in_tiles


class Grader(Protocol):
    """What jobs need of an Enhancer, or of a fixed grade that stands in for one."""

    @property
    def strength(self) -> float: ...

    @property
    def has_grade(self) -> bool: ...

    def estimate(
        self, image: np.ndarray | Image.Image, *, space: ColourSpace | None = None
    ) -> Grade: ...

    def __call__(self, image: AnyImage, *, space: ColourSpace | None = None) -> AnyImage: ...


class Enhancer:
    """A loaded model. Call it on as many images as you like, from any number of threads.

    Parameters
    ----------
    model : str or path
        A name that ``photic models`` lists, or a ``model.onnx`` from ``photic train``.
    strength : float
        From 0, which changes nothing, to 1.
    """

    def __init__(self, model: str | PathLike[str] = DEFAULT_MODEL, strength: float = 1.0) -> None:
        self.strength = check_strength(strength)
        self.model = load_model(model)
        #: Hears of a spatial model's progress; see `enhance_in_tiles`.
        self.on_tile: Callable[[float], None] | None = None
        self._source = model

    def __repr__(self) -> str:
        return f"Enhancer({self._source!r}, {self.strength})"

    def __reduce__(self) -> tuple[type, tuple[object, float]]:
        return Enhancer, (self._source, self.strength)

    @property
    def has_grade(self) -> bool:
        """Whether the model's result is a colour map, so that `estimate` works."""
        return isinstance(self.model, GradeModel)

    def estimate(
        self, image: np.ndarray | Image.Image, *, space: ColourSpace | None = None
    ) -> Grade:
        """The grade for an image, at this strength, to apply to it or to others."""
        if not isinstance(self.model, GradeModel):
            raise ModelError(
                f"{self._source} has no LUT: MIEN looks at each pixel's neighbours, so its result "
                "is not a colour map. Use the model photic or rsfdm for this."
            )
        pixels, space = as_pixels(image, space)
        small = thumbnail(pixels, self.model.thumbnail_size, space)
        return self.model.estimate(small).at_strength(self.strength)

    def __call__(self, image: AnyImage, *, space: ColourSpace | None = None) -> AnyImage:
        """Enhance an image; see `photic.enhance`. `space` is as for `Grade.apply`."""
        return map_pixels(self._enhance, image, space)

    def _enhance(self, pixels: np.ndarray, space: ColourSpace | None) -> np.ndarray:
        if isinstance(self.model, SpatialModel):
            return enhance_in_tiles(self.model, pixels, self.strength, space, on_tile=self.on_tile)
        return self.estimate(pixels, space=space).apply(pixels, space=space)


def enhance(
    image: AnyImage, *, model: str | PathLike[str] = DEFAULT_MODEL, strength: float = 1.0
) -> AnyImage:
    """Restore the colour and contrast of an underwater image.

    Parameters
    ----------
    image : array or PIL image
        HxWx3 RGB, HxWx4 RGBA, HxW grey or HxWx2 grey with alpha; uint8, uint16, or float in
        0..1. Arrays are taken as sRGB, and a PIL image as its ICC profile says.
    model : str or path
        A name that ``photic models`` lists, or a ``model.onnx`` from ``photic train``.
    strength : float
        From 0, which returns the input's pixels exactly, to 1.

    Returns
    -------
    A new image of the same kind, shape and dtype. Alpha is kept, and grey stays grey.
    A PIL image with a palette comes back as RGB or RGBA, and a colour key becomes alpha.
    """
    return Enhancer(model, strength)(image)
