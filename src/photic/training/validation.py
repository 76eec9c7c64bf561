"""Scoring a network on whole pairs, as its users will run it."""

from collections.abc import Sequence

import numpy as np
import torch

from photic import metrics
from photic.networks.base import Network
from photic.networks.inference import restore
from photic.training.pairs import Pair

_BEST_PSNR = 100.0  # stands for the infinite score of an exact result


def enhanced(network: Network, picture: np.ndarray) -> np.ndarray:
    """The network's 8-bit result for an HxWx3 8-bit picture."""
    device = next(network.parameters()).device
    batch = torch.tensor(picture, device=device).permute(2, 0, 1)[None] / 255
    result = restore(network.eval(), batch)[0].permute(1, 2, 0)
    return result.mul(255).round().byte().contiguous().cpu().numpy()


def score(network: Network, pairs: Sequence[Pair]) -> tuple[float, float]:
    """The mean PSNR and SSIM."""
    scores = []
    for pair in pairs:
        result = enhanced(network, pair.raw)
        psnr = min(metrics.psnr(result, pair.reference), _BEST_PSNR)
        scores.append((psnr, metrics.ssim(result, pair.reference)))
    psnr, ssim = np.mean(scores, axis=0)
    return float(psnr), float(ssim)
