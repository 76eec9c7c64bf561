"""RSFDM-Net: a pixel-wise primary net, modulated by a conditional net that sees a thumbnail.

Sections and equations are those of "RSFDM-Net: Real-time Spatial and Frequency Domains Modulation
Network for Underwater Image Enhancement". docs/models/rsfdm.md lists what the paper leaves open.
"""

from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from photic.networks.base import GradeNetwork, thumbnails

Normalisation = Literal["tfe", "instance", "none"]
Attention = Literal["mcam", "channel", "none"]
_WIDTH, _CONDITION_WIDTH = 64, 32


class GSM(nn.Module):
    """Global Style Modulation, equation 3: γ x + β, with γ and β made from the condition vector."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.scale = nn.Linear(_CONDITION_WIDTH, channels)
        self.shift = nn.Linear(_CONDITION_WIDTH, channels)

    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        gamma, beta = 1 + self.scale(condition), self.shift(condition)
        return torch.addcmul(beta[..., None], features, gamma[..., None])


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
        self.expand = PixelLinear(channels, channels)
        self.norm = ThumbnailNorm(1, channels, epsilon)
        self.project = PixelLinear(channels, channels)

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


class AFGM(nn.Module):
    """Adaptive Fourier Gating Mechanism, section 2.2: gate the magnitude, keep the phase."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Conv2d(channels, 2 * channels, 1),
            nn.LeakyReLU(0.1),
            nn.Conv2d(2 * channels, channels, 1),
            nn.Sigmoid(),
        )
        self.project = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        # "forward" scaling makes the zero frequency the mean, whatever the size.
        spectrum = torch.view_as_real(torch.fft.rfft2(features.float(), norm="forward"))
        magnitude = (spectrum.square().sum(-1) + 1e-12).sqrt()
        # A real factor on both parts scales the magnitude and leaves the phase as it is.
        gated = torch.view_as_complex((spectrum * self.gate(magnitude)[..., None]).contiguous())
        return self.project(torch.fft.irfft2(gated, features.shape[-2:], norm="forward"))


def _depthwise(channels: int, kernel: int, dilation: int = 1) -> nn.Conv2d:
    padding = dilation * (kernel // 2)
    return nn.Conv2d(channels, channels, kernel, 1, padding, dilation, groups=channels)


class MCAMScale(nn.Module):
    """Equation 4 for one i: X_g1 = PW(DWD(DW(X))) times X_g2 = DW(X)."""

    def __init__(self, channels: int, dilation: int, dilated_kernel: int) -> None:
        super().__init__()
        self.dw = _depthwise(channels, 2 * dilation - 1)
        self.dwd = _depthwise(channels, dilated_kernel, dilation)
        self.pw = nn.Conv2d(channels, channels, 1)
        self.gate = _depthwise(channels, 2 * dilation - 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.pw(self.dwd(self.dw(features))) * self.gate(features)


class MCAM(nn.Module):
    """Multi-scale Convolutional Attention Module, section 2.3."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.expand = nn.Conv2d(channels, 2 * channels, 1)
        self.scales = nn.ModuleList(MCAMScale(channels // 2, *s) for s in ((2, 5), (3, 7)))
        self.project = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        normalised = self.norm(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        keys, values = self.expand(normalised).chunk(2, 1)
        parts = zip(self.scales, keys.chunk(2, 1), strict=True)
        return self.project(torch.cat([scale(part) for scale, part in parts], 1) * values)


class CA(nn.Module):
    """Channel attention, which setting vi of Table 3 has in place of MCAM."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, channels // 4)
        self.excite = nn.Linear(channels // 4, channels)

    def forward(self, features: Tensor) -> Tensor:
        weights = self.excite(self.squeeze(features.mean((2, 3))).relu()).sigmoid()
        return features * weights[..., None, None]


class ConditionalStage(nn.Module):
    """CSRNet's strided convolution, then AFGM and MCAM side by side, fused into a residual."""

    def __init__(self, inputs: int, kernel: int, afgm: bool, attention: Attention) -> None:
        super().__init__()
        width = _CONDITION_WIDTH
        self.reduce = nn.Conv2d(inputs, width, kernel, 2, kernel // 2)
        self.branches = nn.ModuleDict({"afgm": AFGM(width)} if afgm else {})
        if attention != "none":
            self.branches[attention] = MCAM(width) if attention == "mcam" else CA(width)
        self.fuse = nn.Conv2d(width, width, 3, padding=1) if self.branches else None

    def forward(self, features: Tensor) -> Tensor:
        features = self.reduce(features).relu()
        if self.fuse is None:
            return features
        first, *others = (branch(features) for branch in self.branches.values())
        return features + self.fuse(sum(others, first))


class ConditionalNet(nn.Sequential):
    """Section 2.1: three stages, then average pooling to the condition vector."""

    def __init__(self, afgm: bool, attention: Attention) -> None:
        shapes = ((3, 7), (_CONDITION_WIDTH, 3), (_CONDITION_WIDTH, 3))
        super().__init__(*(ConditionalStage(*shape, afgm, attention) for shape in shapes))

    def forward(self, thumbnail: Tensor) -> Tensor:
        return super().forward(thumbnail).mean((2, 3))


class PrimaryNet(nn.Module):
    """Section 2.1: three 1x1 convolutions with GSM, and a residual TFE block in the first two."""

    def __init__(self, normalisation: Normalisation, epsilon: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(PixelLinear, (3, _WIDTH, _WIDTH), (_WIDTH, _WIDTH, 3)))
        self.gsm = nn.ModuleList(map(GSM, (_WIDTH, _WIDTH, 3)))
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


class RSFDMNet(GradeNetwork):
    """The whole network (figure 1). The first three options give every row of Table 3.

    Parameters
    ----------
    normalisation, afgm, attention
        With all three off, this is CSRNet.
    thumbnail_size
        The side that the picture is sampled to for conditioning, in training as in use.
    epsilon
        Added to variances, which limits how far a flat picture is stretched.
    """

    convolutional = True
    table_size = 17

    def __init__(
        self,
        normalisation: Normalisation = "tfe",
        afgm: bool = True,
        attention: Attention = "mcam",
        thumbnail_size: Annotated[int, Field(ge=16, le=1024, multiple_of=16)] = 64,
        epsilon: Annotated[float, Field(gt=0)] = 1e-3,
    ) -> None:
        super().__init__()
        self.thumbnail_size = thumbnail_size
        self.conditional = ConditionalNet(afgm, attention)
        self.primary = PrimaryNet(normalisation, epsilon)

    def forward(self, thumbnail: Tensor, pixels: Tensor) -> Tensor:
        thumbnail = thumbnails(thumbnail, self.thumbnail_size)
        condition = self.conditional(_centred(thumbnail))
        colours = _centred(pixels).flatten(2).contiguous()
        if pixels is thumbnail:
            change = self.primary(colours, condition)
        else:
            known = self.thumbnail_size**2
            colours = torch.cat([_centred(thumbnail).flatten(2), colours], 2)
            change = self.primary(colours, condition, known)[..., known:]
        return pixels + change.reshape(pixels.shape) / 4


def _centred(colours: Tensor) -> Tensor:
    return 4 * colours - 2
