"""Screen-sized pictures of a photo or clip, before and after, as upright sRGB JPEG."""

import io
import math
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops

from photic.cores import in_bands
from photic.enhancer import Enhancer
from photic.grade.grade import Grade, lattice
from photic.grade.pixels import peak_of
from photic.grade.spaces import ColourSpace
from photic.grade.thumbnail import thumbnail
from photic.media.photos import read_photo, upright
from photic.media.photos.pixels import as_rgb, has_alpha, with_depth
from photic.models.catalogue import SHIPPED

LONGEST_SIDE = 2400
_ICON_SIDE = 320
_SPATIAL_SIDE = 384  # what a spatial model gets through in about a tenth of a second
_BACKDROP = (24, 24, 24)


class Preview:
    """What is needed to show a file under any shipped model without decoding it again.

    The arrays wait in `store`, so that memory does not grow with the number of files.
    """

    def __init__(self, source: Path, kind: str, store: Path) -> None:
        pixels, self._space, self._orientation = _read(source, kind)
        self.height, self.width = upright(pixels, self._orientation).shape[:2]
        # Sampled from every pixel, as the command does, so that the grade is the command's.
        sizes = {Enhancer(name).model.thumbnail_size for name in SHIPPED}
        samples = {str(size): thumbnail(pixels, size, self._space) for size in sizes}
        self._store = store
        with store.open("wb") as file:
            np.savez(file, allow_pickle=False, pixels=_reduced(pixels, LONGEST_SIDE), **samples)

    def icon(self) -> bytes:
        return self._jpeg(self._shown(_reduced(self._load("pixels"), _ICON_SIDE)))

    def original(self) -> bytes:
        return self._jpeg(self._shown(self._load("pixels")))

    def enhanced(self, model: str) -> bytes:
        """The result at full strength. Any other strength is a blend of this and `original`."""
        enhancer, pixels = Enhancer(model), self._load("pixels")
        if enhancer.has_grade:
            grade = enhancer.estimate(self._load(str(enhancer.model.thumbnail_size)))
            return self._jpeg(self._shown(grade.apply(pixels, space=self._space)))
        small = _reduced(pixels, _SPATIAL_SIDE)
        before, after = self._shown(small), self._shown(enhancer(small, space=self._space))
        return self._jpeg(_changed_alike(self._shown(pixels), before, after))

    def _load(self, name: str) -> np.ndarray:
        with np.load(self._store) as arrays:
            return arrays[name]

    def _shown(self, pixels: np.ndarray) -> Image.Image:
        if self._space is not None:
            pixels = _to_srgb(self._space).apply(pixels)
        pixels = with_depth(pixels, np.uint8)
        picture = Image.fromarray(as_rgb(pixels if pixels.shape[2] > 1 else pixels[..., 0]))
        if not has_alpha(pixels):
            return picture
        backdrop = Image.new("RGB", picture.size, _BACKDROP)
        return Image.composite(picture, backdrop, Image.fromarray(pixels[..., -1]))

    def _jpeg(self, picture: Image.Image) -> bytes:
        if self._orientation != 1:
            picture = Image.fromarray(upright(np.asarray(picture), self._orientation))
        encoded = io.BytesIO()
        picture.save(encoded, "JPEG", quality=92, subsampling="4:4:4")
        return encoded.getvalue()


def _read(source: Path, kind: str) -> tuple[np.ndarray, ColourSpace | None, int]:
    """HxWxC pixels as they are stored, their space and their EXIF orientation."""
    if kind == "video":
        from photic.jobs.video import preview_frame

        return *preview_frame(source), 1
    photo = read_photo(source)
    return np.atleast_3d(photo.pixels), photo.space, photo.orientation


@lru_cache(maxsize=8)
def _to_srgb(space: ColourSpace) -> Grade:
    nodes = lattice(65)
    return Grade(space.to_srgb(nodes.reshape(-1, 3)).reshape(nodes.shape))


def _reduced(pixels: np.ndarray, longest_side: int) -> np.ndarray:
    """The means of blocks of pixels, as uint8 or, for deeper pictures, uint16."""
    height, width, channels = pixels.shape
    factor = math.ceil(max(height, width) / longest_side)
    down, across = min(factor, height), min(factor, width)
    dtype = np.uint8 if pixels.dtype == np.uint8 else np.uint16
    result = np.empty((height // down, width // across, channels), dtype)
    peak = peak_of(result)
    scale = peak / peak_of(pixels) / (down * across)

    def average(band: slice) -> None:
        block = pixels[band.start * down : band.stop * down, : result.shape[1] * across]
        rows = block.reshape(-1, down, *block.shape[1:]).sum(axis=1, dtype=np.float32)
        columns = rows.reshape(len(rows), -1, across, channels)
        total = np.einsum("yxbc->yxc", columns)
        result[band] = np.clip(total * scale + 0.5, 0, peak)

    in_bands(average, len(result), width * down)
    return result


def _changed_alike(picture: Image.Image, before: Image.Image, after: Image.Image) -> Image.Image:
    """Give `picture` the change that turned its reduced copy `before` into `after`.

    A fitted colour matrix carries the contrast into the fine detail; the rest is enlarged.
    """
    inputs = np.asarray(before.convert("RGBA"), np.float32).reshape(-1, 4)
    outputs = np.asarray(after, np.float32).reshape(-1, 3)
    # Fitting the change, with a little damping, leaves alone what a flat picture cannot settle.
    damped = inputs.T.astype(float) @ inputs + len(inputs) * np.eye(4)
    fit = np.eye(4, 3) + np.linalg.solve(damped, inputs.T.astype(float) @ (outputs - inputs[:, :3]))
    matrix = tuple((fit.T * (1, 1, 1, 255)).ravel())
    rest = ImageChops.subtract(after, before.convert("RGB", matrix), offset=128)
    rest = rest.resize(picture.size, Image.Resampling.BILINEAR)
    return ImageChops.add(picture.convert("RGB", matrix), rest, offset=-128)


def warm_up() -> None:
    """Load the models and the kernels, so that the first preview does not wait for them."""
    for name in SHIPPED:
        Enhancer(name)(np.full((8, 8, 3), 100, np.uint8))
