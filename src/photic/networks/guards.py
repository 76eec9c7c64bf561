"""What the default network may never do, enforced on its table rather than left to training."""

import torch
from torch import Tensor
from torch.nn import functional

from photic.networks.base import lattice
from photic.networks.statistics import Statistics, lit_shares

LEVEL = 1 / 255
_MOST_GAIN = 3


def _rising(value: Tensor, start: float, end: float) -> Tensor:
    """0 up to `start`, 1 from `end`. Gradual, so that video does not jump between two looks."""
    return ((value - start) / (end - start)).clamp(0, 1)


def detail(thumbnail: Tensor) -> Tensor:
    """The contrast of a 1x3xSxS thumbnail's shapes. Noise averages out and gradients cancel."""
    blocks = functional.avg_pool2d(thumbnail, thumbnail.shape[-1] // 16).mean(1)
    down, across = (blocks.diff(n=2, dim=axis).square().mean() for axis in (1, 2))
    return ((down + across) / 12).sqrt()


def guarded(curves: Tensor, thumbnail: Tensor, statistics: Statistics, on: bool) -> Tensor:
    size = curves.shape[-1]
    nodes = lattice(size, curves.device).reshape(3, -1)
    colours = thumbnail.flatten(2)
    if on:
        trust = _rising(detail(thumbnail), 0.5 * LEVEL, 1.5 * LEVEL)
        trust = trust * _rising(statistics.quantiles[0, 3, -2], 12 * LEVEL, 40 * LEVEL)
        chroma = ((colours.amax(1) - colours.amin(1)) * lit_shares(colours)[:, 0]).sum()
        grey = curves.mean(0, keepdim=True)
        curves = trust * torch.lerp(grey, curves, _rising(chroma, 0.5 * LEVEL, 3 * LEVEL))
    plane = (curves[:, 1, :, None] + curves[:, 2, None, :]).reshape(3, 1, -1)
    table = (nodes + (curves[:, 0, :, None] + plane).reshape(3, -1)).clamp(0, 1)
    if on:
        table = torch.minimum(table, _MOST_GAIN * nodes.amax(0))
    return table.T.reshape(size, size, size, 3)
