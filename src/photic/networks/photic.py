"""The default network: colour statistics in, a mix of tone curves out.

Each input channel is seen through four curves (as it is, stretched, standardised and
equalised). The network predicts how much of each goes into each output channel. The result is
linear in that prediction, so an ensemble is one set of averaged weights and costs no more.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from photic.networks.base import GradeNetwork
from photic.networks.guards import guarded
from photic.networks.statistics import FEATURES, Statistics, measure

_VIEWS = 4
_TERMS = 3 * _VIEWS + 1  # the views of each channel, and a constant
_NARROWEST_RANGE = 0.15
_EQUALISER_BINS = 32


def views(colours: Tensor, statistics: Statistics) -> Tensor:
    """Bx3xN colours through each curve, as B x 3·_VIEWS x N, all within about ±0.5."""
    low, high = statistics.quantiles[:, :3, :1], statistics.quantiles[:, :3, -1:]
    stretched = ((colours - low) / (high - low).clamp_min(_NARROWEST_RANGE)).clamp(0, 1)

    scale = 0.4 / (statistics.deviation[:, :3] + 0.02)
    standardised = torch.tanh((colours - statistics.mean[:, :3]) * scale)

    # The root flattens the peak of open water, which plain equalisation would tear into bands.
    slopes = statistics.histogram[:, :3].unflatten(2, (_EQUALISER_BINS, -1)).sum(3).sqrt()
    slopes = slopes / slopes.sum(2, keepdim=True)
    place = colours * (_EQUALISER_BINS - 0.001)
    bins = place.long()
    equalised = slopes.cumsum(2).gather(2, bins) - slopes.gather(2, bins) * (1 + bins - place)

    return torch.cat([colours - 0.5, stretched - 0.5, standardised * 0.6, equalised - 0.5], 1)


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
        dropout: float = 0.1,
        guards: bool = True,
    ) -> None:
        super().__init__()
        self.guards = guards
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
        mix, colours = self.mix(statistics), pixels.flatten(2)
        terms = functional.pad(views(colours, statistics), (0, 0, 0, 1), value=0.5)
        mapped = colours + torch.einsum("...bct,btn->...bcn", mix, terms)
        # The slack keeps a gradient for what has only just been clipped.
        return mapped.clamp(-0.02, 1.02).unflatten(-1, pixels.shape[2:])

    def table(self, thumbnail: Tensor) -> Tensor:
        """As `forward`, but from one ramp: each term depends on one input channel alone."""
        size, statistics = self.table_size, measure(thumbnail)
        mix = self.mix(statistics)[0]
        ramp = (torch.arange(size, device=thumbnail.device) / (size - 1)).expand(1, 3, size)
        terms = views(ramp, statistics).reshape(_VIEWS, 3, size)
        curves = (mix[:, :-1].reshape(3, _VIEWS, 3, 1) * terms).sum(1) + mix[:, -1:, None] / 6
        return guarded(curves, thumbnail, statistics, self.guards)
