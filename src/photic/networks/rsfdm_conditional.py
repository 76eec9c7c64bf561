"""RSFDM-Net's conditional net, which sums a thumbnail up in one vector."""

from typing import Literal

import torch
from torch import Tensor, nn

Attention = Literal["mcam", "channel", "none"]
CONDITION_WIDTH = 32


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
        width = CONDITION_WIDTH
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
        shapes = ((3, 7), (CONDITION_WIDTH, 3), (CONDITION_WIDTH, 3))
        super().__init__(*(ConditionalStage(*shape, afgm, attention) for shape in shapes))

    def forward(self, thumbnail: Tensor) -> Tensor:
        return super().forward(thumbnail).mean((2, 3))
