"""RSFDM-Net's primary net, which maps each pixel on its own. Features are BxCxN: N pixels."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

Normalisation = Literal["tfe", "instance", "none"]
_WIDTH = 64


class GSM(nn.Module):
    """Global Style Modulation, equation 3: γ x + β, with γ and β made from the condition vector."""

    def __init__(self, channels: int, conditions: int) -> None:
        super().__init__()
        self.scale = nn.Linear(conditions, channels)
        self.shift = nn.Linear(conditions, channels)

    def gamma(self, condition: Tensor) -> Tensor:
        return 1 + self.scale(condition)[..., None]

    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        return self.gamma(condition) * features + self.shift(condition)[..., None]


class PixelLinear(nn.Linear):
    """A 1x1 convolution over BxCxN features, as one matrix product."""

    def forward(self, features: Tensor) -> Tensor:
        weight = self.weight.expand(len(features), -1, -1)
        return torch.baddbmm(self.bias[:, None], weight, features)


class ThumbnailNorm(nn.GroupNorm):
    """Group normalisation of BxCxN features by the statistics of the first `known` pixels.

    Those are the thumbnail's, so each other pixel's result depends on its own colour alone.
    """

    def forward(self, features: Tensor, known: int | None = None) -> Tensor:
        if known is None:
            return super().forward(features)
        groups = features[..., :known].float().reshape(len(features), self.num_groups, 1, -1)
        mean = groups.mean(-1, keepdim=True)
        variance = (groups - mean).square().mean(-1, keepdim=True)
        weight, bias = (p.view(self.num_groups, -1, 1) for p in (self.weight, self.bias))
        scale = weight * (variance + self.eps).rsqrt()
        return torch.addcmul((bias - mean * scale).flatten(1, 2), features, scale.flatten(1, 2))


class TFEBranch(nn.Module):
    """One of TFE's branches: expand, normalise the channels as one group, project."""

    def __init__(self, channels: int, epsilon: float) -> None:
        super().__init__()
        self.expand = PixelLinear(channels, 2 * channels)
        self.norm = ThumbnailNorm(1, 2 * channels, epsilon)
        self.project = PixelLinear(2 * channels, channels)

    def forward(self, features: Tensor, known: int | None = None) -> Tensor:
        return self.project(self.norm(self.expand(features), known))


class TFE(nn.Module):
    """Three-branch Feature Extraction, section 2.4: unshared branches for R, G and B."""

    def __init__(self, channels: int, epsilon: float = 1e-5) -> None:
        super().__init__()
        self.widths = [len(part) for part in torch.arange(channels).tensor_split(3)]
        self.branches = nn.ModuleList(TFEBranch(width, epsilon) for width in self.widths)

    def forward(self, features: Tensor, known: int | None = None) -> Tensor:
        parts = zip(self.branches, features.split(self.widths, 1), strict=True)
        return torch.cat([branch(part, known) for branch, part in parts], 1)


class PrimaryNet(nn.Module):
    """Section 2.1: three 1x1 convolutions with GSM, and a residual TFE block in the first two."""

    def __init__(self, normalisation: Normalisation, conditions: int, epsilon: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(PixelLinear, (3, _WIDTH, _WIDTH), (_WIDTH, _WIDTH, 3)))
        self.gsm = nn.ModuleList(GSM(width, conditions) for width in (_WIDTH, _WIDTH, 3))
        self.blocks = nn.ModuleList(
            TFE(_WIDTH, epsilon)
            if normalisation == "tfe"
            else ThumbnailNorm(_WIDTH, _WIDTH, epsilon)
            for _ in range(0 if normalisation == "none" else 2)
        )

    def forward(self, features: Tensor, condition: Tensor, known: int | None = None) -> Tensor:
        for index, (layer, gsm) in enumerate(zip(self.layers, self.gsm, strict=True)):
            features = layer(features)
            if index < len(self.blocks):
                features = features + self.blocks[index](features, known)
            features = gsm(features, condition)
            if index < 2:
                features = functional.relu(features)
        return features
