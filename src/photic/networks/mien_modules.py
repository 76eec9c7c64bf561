"""MIEN's building blocks, with the paper's equation numbers."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

#: What the ablations of Tables 2, 3 and 4 leave out.
Part = Literal[
    "fenet", "orsnet", "afsm", "sfrm",
    "assm", "acsm", "efsm", "sam", "cam", "alpha", "beta",
    "3x3", "5x5", "olms", "tlms", "sfrg-afsm",
]  # fmt: skip


class Context(NamedTuple):
    """All that an AFSM takes from the picture as a whole. Each is BxCx1x1."""

    spatial: Tensor | None  # ASSM's output
    channel: Tensor | None  # ACSM's weights


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2)


def _coefficient(adaptive: bool) -> nn.Parameter | float:
    return nn.Parameter(torch.zeros(1)) if adaptive else 1.0


class ASSM(nn.Module):
    """Adaptive Spatial Selection Module, equations 1 to 3. Gives BxCx1x1."""

    def __init__(self, channels: int, without: Collection[Part] = ()) -> None:
        super().__init__()
        # A bias would cancel in the softmax.
        self.w_k = None if "sam" in without else nn.Conv2d(channels, 1, 1, bias=False)
        self.w_s1 = convolution(channels, channels, 1)
        self.w_s2 = convolution(channels, channels, 1)
        self.alpha = _coefficient("alpha" not in without)

    def forward(self, x: Tensor) -> Tensor:
        if self.w_k is None:
            pooled = x.mean((2, 3), keepdim=True)
        else:
            weights = self.w_k(x).flatten(2).softmax(2)  # 1
            pooled = (weights @ x.flatten(2).mT).mT[..., None]  # 2
        return self.alpha * self.w_s2(gelu(self.w_s1(pooled)))  # 3


class ACSM(nn.Module):
    """Adaptive Channel Selection Module, equations 4 to 6. Gives Bx1xHxW."""

    def __init__(self, without: Collection[Part] = ()) -> None:
        super().__init__()
        self.uniform = "cam" in without
        self.w_c1 = convolution(1, 1)
        self.w_c2 = convolution(1, 1)
        self.beta = _coefficient("beta" not in without)

    def weights(self, x: Tensor) -> Tensor:
        means = x.mean((2, 3), keepdim=True)
        return (torch.zeros_like(means) if self.uniform else means).softmax(1)  # 4

    def forward(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        weights = self.weights(x) if weights is None else weights
        mixed = (weights * x).sum(1, keepdim=True)  # 5
        return self.beta * self.w_c2(gelu(self.w_c1(mixed)))  # 6


class EFSM(nn.Module):
    """Enhancing Feature Selection Module, equations 7 and 8."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.w_p1 = convolution(channels, channels)
        self.w_p2 = convolution(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.w_p2(self.w_p1(gelu(x))).sigmoid() * x


class AFSM(nn.Module):
    """Adaptive Feature Selection Module, equation 9: ASSM + ACSM + EFSM."""

    reach = 2

    def __init__(self, channels: int, without: Collection[Part] = ()) -> None:
        super().__init__()
        self.assm = None if "assm" in without else ASSM(channels, without)
        self.acsm = None if "acsm" in without else ACSM(without)
        self.efsm = None if "efsm" in without else EFSM(channels)

    def context(self, x: Tensor) -> Context:
        spatial = self.assm(x) if self.assm else None
        return Context(spatial, self.acsm.weights(x) if self.acsm else None)

    def forward(self, x: Tensor, context: Context | None = None) -> Tensor:
        """`context` is that of the whole picture, where `x` is only a window of it."""
        spatial, channel = context or self.context(x)
        total = self.efsm(x) if self.efsm else torch.zeros_like(x)
        if spatial is not None:
            total = total + spatial
        return total + self.acsm(x, channel) if self.acsm else total


class MultiScale(nn.Module):
    """One multi-scale layer of SFRM, equations 10 and 11."""

    def __init__(self, channels: int, kernels: list[int]) -> None:
        super().__init__()
        self.w_k = nn.ModuleList(convolution(channels, channels, kernel) for kernel in kernels)
        self.fuse = convolution(channels * len(kernels), channels)
        self.reach = max(kernels) // 2 + 1

    def forward(self, x: Tensor) -> Tensor:
        x = gelu(x)
        return self.fuse(gelu(torch.cat([w(x) for w in self.w_k], 1)))


class SFRM(nn.Module):
    """Semantic Feature Reconstruction Module, equations 10 to 13."""

    def __init__(self, channels: int, without: Collection[Part] = ()) -> None:
        super().__init__()
        kernels = [size for size in (3, 5) if f"{size}x{size}" not in without]
        count = 0 if "tlms" in without or not kernels else 1 if "olms" in without else 2
        layers = [MultiScale(channels, kernels) for _ in range(count)]
        self.multi_scale = nn.Sequential(*layers)
        self.w_3 = convolution(channels, channels)
        self.reach = sum(layer.reach for layer in layers) + 1

    def forward(self, x: Tensor) -> Tensor:
        weights = self.w_3(gelu(self.multi_scale(x))).sigmoid()  # 12
        return weights * x  # 13
