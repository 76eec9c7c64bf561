"""RSFDM-Net's primary net, computed faster: the same function, as three matrices a picture.

Between two ReLUs every operation is affine once the picture's statistics are known, and those
follow from the mean and covariance of the stage's input. So TFE and GSM can be worked out on a
matrix in place of on every pixel.
"""

from collections.abc import Iterable
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from photic.networks.rsfdm_primary import GSM, TFE, PixelLinear, PrimaryNet


class _Affine(NamedTuple):
    """C features as a function of a stage's K inputs: centre + matrix (input - mean input)."""

    matrix: Tensor  # BxCxK
    centre: Tensor  # BxCx1


def run_folded(net: PrimaryNet, thumbnail: Tensor, pixels: Tensor, condition: Tensor) -> Tensor:
    """What `net` gives for Bx3xN pixels, with the statistics of the Bx3xM thumbnail."""
    streams = [pixels] if pixels is thumbnail else [thumbnail, pixels]
    stages = cast(Iterable[tuple[PixelLinear, GSM]], zip(net.layers, net.gsm, strict=True))
    for index, (layer, gsm) in enumerate(stages):
        count = streams[0].shape[2]
        mean = streams[0].sum(2, keepdim=True) / count  # its gradient is cheaper than mean's
        features = _Affine(layer.weight.expand(len(mean), -1, -1), layer(mean))
        if index < len(net.blocks):
            covariance = streams[0] @ streams[0].mT / count - mean @ mean.mT
            change = _block(net.blocks[index], features, covariance)
            features = _Affine(features.matrix + change.matrix, features.centre + change.centre)
        matrix = gsm.gamma(condition) * features.matrix
        offset = gsm(features.centre, condition) - matrix @ mean
        if index + 1 >= len(net.blocks):  # no statistics are needed further on
            streams = streams[-1:]
        streams = [torch.baddbmm(offset, matrix, stream) for stream in streams]
        if index + 1 < len(net.layers):
            streams = [stream.relu_() for stream in streams]
    return streams[-1]


def _block(block: nn.Module, features: _Affine, covariance: Tensor) -> _Affine:
    if not isinstance(block, TFE):
        return _normalised(cast(nn.GroupNorm, block), features, covariance)
    parts = zip(block.branches, *(part.split(block.widths, 1) for part in features), strict=True)
    results = []
    for branch, matrix, centre in parts:
        expanded = _linear(branch.expand, _Affine(matrix, centre))
        results.append(_linear(branch.project, _normalised(branch.norm, expanded, covariance)))
    return _Affine(*(torch.cat(pieces, 1) for pieces in zip(*results, strict=True)))


def _linear(layer: PixelLinear, features: _Affine) -> _Affine:
    return _Affine(layer.weight @ features.matrix, layer(features.centre))


def _normalised(norm: nn.GroupNorm, features: _Affine, covariance: Tensor) -> _Affine:
    matrix, centre = features
    groups = (len(centre), norm.num_groups, -1)
    within = (matrix @ covariance * matrix).sum(2).reshape(groups).relu()
    apart = centre.reshape(groups) - centre.reshape(groups).mean(2, keepdim=True)
    variance = (within + apart.square()).mean(2, keepdim=True)
    scale = norm.weight.view(groups[1:]) * (variance + norm.eps).rsqrt()
    centre = (scale * apart).reshape(centre.shape) + norm.bias[:, None]
    return _Affine(scale.reshape(centre.shape) * matrix, centre)
