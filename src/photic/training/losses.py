"""The loss terms. Each takes results and references that end in 3xHxW, and broadcasts."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from photic.training.recipe import Loss
from photic.training.vgg import VggFeatures, load_vgg

_PICTURE = (-3, -2, -1)
RSFDM_LAYERS = ("relu1_2", "relu2_2")
MIEN_LAYERS = ("pool3",)


def l1(result: Tensor, reference: Tensor) -> Tensor:
    """MIEN, equation 14."""
    return (result - reference).abs().mean()


def mse(result: Tensor, reference: Tensor) -> Tensor:
    return (result - reference).square().mean()


def charbonnier(result: Tensor, reference: Tensor, epsilon: float = 1e-3) -> Tensor:
    """RSFDM-Net, equation 6."""
    return ((result - reference).square() + epsilon**2).sqrt().mean()


def log_mse(result: Tensor, reference: Tensor, floor: float) -> Tensor:
    """Follows the mean of each picture's PSNR, so that a few hard pairs do not rule the rest."""
    return ((result - reference).square().mean(_PICTURE) + floor).log().mean()


def dissimilarity(result: Tensor, reference: Tensor, window: int) -> Tensor:
    """1 - SSIM, over blocks of `window` pixels a side that do not overlap. 0 is one block."""
    height, width = reference.shape[-2:]
    down, across = (_block_means(n, window or n, reference.device) for n in (height, width))

    def mean(values: Tensor) -> Tensor:
        return down @ (values @ across.T)

    ours, theirs = mean(result), mean(reference)
    product, squares = ours * theirs, ours.square() + theirs.square()
    covariance = mean(result * reference) - product
    variances = mean(result.square()) + mean(reference.square()) - squares
    brightness = (2 * product + 0.01**2) / (squares + 0.01**2)
    return 1 - (brightness * (2 * covariance + 0.03**2) / (variances + 0.03**2)).mean()


def _block_means(length: int, window: int, device: torch.device) -> Tensor:
    """The matrix that averages each run of about `window` samples."""
    count = max(length // window, 1)
    blocks = functional.one_hot(torch.arange(length, device=device) * count // length, count).T
    return blocks / blocks.sum(1, keepdim=True)


def perceptual(
    result: Tensor,
    reference: Tensor,
    vgg: VggFeatures,
    layers: tuple[str, ...],
    distance: Callable[[Tensor, Tensor], Tensor],
) -> Tensor:
    """The sum of a mean distance over VGG layers: RSFDM-Net, equation 7; MIEN, equation 15."""
    ours = vgg(result.flatten(0, -4), layers)
    with torch.no_grad():
        theirs = vgg(reference, layers)
    return torch.stack(
        [distance(a.view(-1, *b.shape), b) for a, b in zip(ours, theirs, strict=True)]
    ).sum()


class Objective(nn.Module):
    """A recipe's weighted sum of terms: RSFDM-Net, equation 8; MIEN, equation 16."""

    def __init__(self, settings: Loss, bfloat16: bool = False) -> None:
        super().__init__()
        terms: list[tuple[float, Callable[[Tensor, Tensor], Tensor]]] = [
            (settings.l1, l1),
            (settings.charbonnier, charbonnier),
            (settings.log_mse, partial(log_mse, floor=settings.log_mse_floor)),
            (settings.ssim, partial(dissimilarity, window=settings.ssim_window)),
        ]
        if settings.uses_vgg:
            self.vgg = load_vgg(settings.vgg, bfloat16)
            features = partial(perceptual, vgg=self.vgg)
            terms += [
                (settings.vgg_l1, partial(features, layers=RSFDM_LAYERS, distance=l1)),
                (settings.vgg_mse, partial(features, layers=MIEN_LAYERS, distance=mse)),
            ]
        self._terms = [(weight, term) for weight, term in terms if weight]

    def forward(self, result: Tensor, reference: Tensor) -> Tensor:
        return torch.stack([weight * term(result, reference) for weight, term in self._terms]).sum()
