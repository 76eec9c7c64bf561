"""What keeps the papers' networks from inventing a picture in a dark or empty frame.

The training sets hold no such frames, so this is a rule applied in use, and is not learnt.
"""

import torch
from torch import Tensor
from torch.nn import functional

_MOST_GAIN = 4
_LIT = (12 / 255, 48 / 255)  # the brightest patch: no change below the first, all from the second
_CONTRAST = (0.5 / 255, 3 / 255)  # the same for the deviation between patches


def restrained(result: Tensor, pixels: Tensor, thumbnail: Tensor) -> Tensor:
    """`result` for Bx3x... `pixels`, faded out on unlit or flat frames, and with black kept."""
    patches = functional.avg_pool2d(thumbnail, 4).flatten(2)
    contrast = (patches - patches.mean(2, keepdim=True)).square().mean((1, 2)).sqrt()
    trust = torch.ones_like(contrast)
    for value, (start, end) in ((patches.amax((1, 2)), _LIT), (contrast, _CONTRAST)):
        trust = trust * ((value - start) / (end - start)).clamp(0, 1)
    capped = torch.minimum(result, _MOST_GAIN * pixels.amax(1, keepdim=True))
    return pixels + trust.reshape(-1, *[1] * (pixels.ndim - 1)) * (capped - pixels)
