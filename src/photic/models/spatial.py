"""Running a spatial model over a picture of any size, kind and colour space."""

from collections.abc import Callable

import numpy as np

from photic.cores import in_bands
from photic.grade.pixels import LUMA, check_range, peak_of
from photic.grade.spaces import ColourSpace
from photic.grade.thumbnail import thumbnail
from photic.models.model import SpatialModel
from photic.models.tiles import Tile, tiles

TILE_SIDE = 384
_ONE_AT_A_TIME = 1 << 30  # a "row" so wide that each band holds one


def enhance_in_tiles(
    model: SpatialModel,
    pixels: np.ndarray,
    strength: float = 1.0,
    space: ColourSpace | None = None,
    side: int = TILE_SIDE,
    on_tile: Callable[[float], None] | None = None,
) -> np.ndarray:
    """Enhance HxWxC pixels on all cores. Alpha is kept, and grey stays grey.

    The result does not depend on `side`: tiles overlap by as far as the model looks, and all
    share one thumbnail. `on_tile` is given each tile's share of the picture, on the thread that is
    about to run it, and may raise to stop the work.
    """
    check_range(pixels)
    result = pixels.copy()
    if strength == 0:
        return result
    height, width, channels = pixels.shape
    colour, peak = slice(3 if channels > 2 else 1), peak_of(pixels)
    small = thumbnail(pixels, model.thumbnail_size, space)
    rows, columns = ((np.arange(length) + 0.5) / length for length in (height, width))

    def enhance(tile: Tile) -> None:
        coded = np.clip(pixels[*tile.read, colour].astype(np.float32) / peak, 0, 1)
        coded = np.broadcast_to(coded, (*coded.shape[:2], 3))
        before = coded if space is None else _converted(space.to_srgb, coded)
        after = model.restore(small, before, rows[tile.read[0]], columns[tile.read[1]])
        coded, before, after = coded[tile.keep], before[tile.keep], after[tile.keep]
        if strength < 1:
            after = before + strength * (after - before)
        if space is not None:  # what a colour has beyond sRGB is carried over, as in a Grade
            beyond = coded - _converted(space.from_srgb, before)
            after = np.clip(_converted(space.from_srgb, after) + beyond, 0, 1)
        if channels < 3:
            after = np.minimum(after @ LUMA[:, None], 1)
        result[*tile.write, colour] = np.rint(after * peak) if peak > 1 else after

    def work(band: slice) -> None:
        for tile in plan[band]:
            if on_tile:
                on_tile(1 / len(plan))
            enhance(tile)

    plan = tiles(height, width, model.margin, side)
    in_bands(work, len(plan), _ONE_AT_A_TIME)
    return result


def _converted(convert: Callable[[np.ndarray], np.ndarray], colours: np.ndarray) -> np.ndarray:
    return convert(colours.reshape(-1, 3)).reshape(colours.shape)
