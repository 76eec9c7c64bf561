"""A head start for the papers' networks, which have too few pairs to learn it for themselves."""

from torch import Tensor

_CLIPPED_ONE_IN = 400
_NARROWEST_RANGE = 0.15
_STRENGTH = 0.8


def stretched(pixels: Tensor, thumbnail: Tensor) -> Tensor:
    """Bx3x... pixels, most of the way to filling 0..1 with each channel of the thumbnail."""
    colours = thumbnail.flatten(2)
    count = max(1, colours.shape[2] // _CLIPPED_ONE_IN)
    shape = (-1, 3, *[1] * (pixels.ndim - 2))
    low, high = (
        colours.topk(count, 2, top).values[..., -1].reshape(shape) for top in (False, True)
    )
    gain = _STRENGTH / (high - low).clamp_min(_NARROWEST_RANGE)
    return pixels * (1 - _STRENGTH + gain) - low * gain
