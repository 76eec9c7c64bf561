"""The default network: colour statistics in, a mix of tone curves out.

Each input channel is seen through five curves (as it is, stretched, standardised, equalised, and
its mid-tones). The network predicts how much of each goes into each output channel. The result is
linear in that prediction, so an ensemble is one set of averaged weights and costs no more.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from photic.networks import guards
from photic.networks.base import GradeNetwork, lattice
from photic.networks.statistics import FEATURES, Statistics, measure

_VIEWS = 5
_TERMS = 3 * _VIEWS + 1  # the views of each channel, and a constant
_CONSTANT = 0.5
_NARROWEST_RANGE = 0.15
_EQUALISER_BINS = 32


def views(colours: Tensor, statistics: Statistics) -> Tensor:
    """Bx3xN colours through each curve, as B x 3·_VIEWS x N, all within about ±0.5."""
    low, high = statistics.quantiles[:, :3, :1], statistics.quantiles[:, :3, -1:]
    stretched = ((colours - low) / (high - low).clamp_min(_NARROWEST_RANGE)).clamp(0, 1)

    scale = 0.4 / (statistics.deviation[:, :3] + 0.02)
    standardised = torch.tanh((colours - statistics.mean[:, :3]) * scale)

    # The root flattens the peak of open water, which plain equalisation would tear into bands.
    rises = statistics.histogram[:, :3].unflatten(2, (_EQUALISER_BINS, -1)).sum(3).sqrt()
    rises = rises / rises.sum(2, keepdim=True)
    place = colours.clamp(0, 1) * (_EQUALISER_BINS - 0.001)
    bins = place.long()
    equalised = rises.cumsum(2).gather(2, bins) - rises.gather(2, bins) * (1 + bins - place)

    mid_tones = 2 * colours * (1 - colours)
    curves = colours - 0.5, stretched - 0.5, standardised * 0.6, equalised - 0.5, mid_tones - 0.35
    return torch.cat(curves, 1)


class _Layers(nn.Module):
    """One linear layer for each member of the ensemble."""

    def __init__(self, members: int, inputs: int, outputs: int, gain: float = 0.6) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, features: Tensor) -> Tensor:
        return features @ self.weight + self.bias


class PhoticNet(GradeNetwork):
    thumbnail_size = 96

    def __init__(
        self,
        members: PositiveInt = 8,
        width: PositiveInt = 64,
        dropout: float = 0.35,
        guarded: bool = True,
    ) -> None:
        super().__init__()
        self.guarded = guarded
        self.dropout = nn.Dropout(dropout)
        self.first = _Layers(members, FEATURES, width)
        self.second = _Layers(members, width, width)
        self.last = _Layers(members, width, 3 * _TERMS + 1, gain=0)
        # Training starts most of the way to stretching each channel.
        start = torch.cat([-0.7 * torch.eye(3), 0.7 * torch.eye(3), torch.zeros(3, _TERMS - 6)], 1)
        self.start: Tensor
        self.register_buffer("start", start, persistent=False)

    def mix(self, statistics: Statistics) -> Tensor:
        """What to add to each output channel: B x 3 x _TERMS, or K x that while training."""
        hidden = self.dropout(functional.gelu(self.first(statistics.features())))
        hidden = self.dropout(hidden + functional.gelu(self.second(hidden)))
        output = self.last(hidden) * 0.3
        # One number can close the gate, so leaving a good picture alone is easy to learn.
        gate = 1.2 * torch.sigmoid(3 * output[..., -1:, None] + 1.5)
        mix = gate * (output[..., :-1].unflatten(2, (3, _TERMS)) + self.start)
        return mix if self.training else mix.mean(0)

    def forward(self, thumbnail: Tensor, pixels: Tensor) -> Tensor:
        statistics = measure(thumbnail)
        mapped = _mapped(pixels.flatten(2), self.mix(statistics), statistics)
        return mapped.unflatten(-1, pixels.shape[2:])

    def table(self, thumbnail: Tensor) -> Tensor:
        """`forward` with the guards, from one ramp: each term depends on one channel alone."""
        size, statistics = self.table_size, measure(thumbnail)
        mix = self.mix(statistics)
        nodes = lattice(size, thumbnail.device).reshape(3, -1)
        curves = _curves(nodes[2, :size].expand(1, 3, size), mix, statistics)
        if self.guarded:
            colours, shares = (
                whole[..., 1::3, 1::3].flatten(2) for whole in (thumbnail, statistics.shares)
            )
            graded = _mapped(colours, mix, statistics)
            curves = guards.without_red_cast(curves, colours, shares, graded, statistics)
            curves = guards.grey_kept_grey(curves, colours, shares)
            curves = curves * guards.trust(thumbnail, statistics, _slopes(mix, statistics))
        red, green, blue = curves.unbind(1)
        change = red[..., None] + (green[..., None] + blue[:, None]).reshape(3, 1, -1)
        table = (nodes + change.reshape(3, -1)).clamp(0, 1)
        if self.guarded:
            table = guards.black_kept_black(guards.without_new_magenta(table, nodes), nodes)
        return table.T.reshape(size, size, size, 3)


def _mapped(colours: Tensor, mix: Tensor, statistics: Statistics) -> Tensor:
    terms = functional.pad(views(colours, statistics), (0, 0, 0, 1), value=_CONSTANT)
    # The slack keeps a gradient for what has only just been clipped.
    return (colours + torch.einsum("...bct,btn->...bcn", mix, terms)).clamp(-0.02, 1.02)


def _curves(levels: Tensor, mix: Tensor, statistics: Statistics) -> Tensor:
    """What each input channel adds to each output channel at 1x3xN levels: 3 out x 3 in x N."""
    terms = views(levels, statistics).reshape(_VIEWS, 3, -1)
    weights, constant = mix[0, :, :-1].reshape(3, _VIEWS, 3, 1), mix[0, :, -1:, None]
    return (weights * terms).sum(1) + constant * (_CONSTANT / 3)


def _slopes(mix: Tensor, statistics: Statistics) -> Tensor:
    """How fast each output follows each input, at the middle quantiles: 3 out x 3 in x 5."""
    middle, step = statistics.quantiles[:, :3, 3:8], 2 * guards.LEVEL
    rise = _curves(middle + step, mix, statistics) - _curves(middle - step, mix, statistics)
    return rise / (2 * step) + torch.eye(3, device=mix.device)[..., None]
