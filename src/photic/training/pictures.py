"""What a run shows of itself: its curves, and sample pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from photic.files import atomic_write
from photic.networks.base import Network
from photic.training.checkpoint import Measurement
from photic.training.pairs import Pair, resized
from photic.training.validation import enhanced

_SAMPLES = 6
_SAMPLE_WIDTH = 256


def write_history(history: Sequence[Measurement], path: Path) -> None:
    rows = [f"{m.step},{m.loss:.6f},{m.psnr:.4f},{m.ssim:.5f}\n" for m in history]
    with atomic_write(path) as partial:
        partial.write_text("".join(["step,loss,psnr,ssim\n", *rows]))


def write_curves(history: Sequence[Measurement], scored_on: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.2))
    figure.subplots_adjust(0.06, 0.16, 0.98, 0.9, wspace=0.25)
    titles = {"loss": "Training loss", "psnr": f"PSNR, {scored_on}", "ssim": f"SSIM, {scored_on}"}
    for axes, (key, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        axes.plot([m.step for m in history], [getattr(m, key) for m in history], marker=".")
        axes.set(title=title, xlabel="step")
    with atomic_write(path) as partial:
        figure.savefig(partial, format="png")


def write_samples(network: Network, pairs: Sequence[Pair], path: Path) -> None:
    """A row for each of the first pairs: raw, result, reference."""
    rows = []
    for pair in pairs[:_SAMPLES]:
        height = int(np.clip(_SAMPLE_WIDTH * pair.raw.shape[0] / pair.raw.shape[1], 16, 512))
        pictures = (pair.raw, enhanced(network, pair.raw), pair.reference)
        rows.append(np.hstack([resized(picture, height, _SAMPLE_WIDTH) for picture in pictures]))
    with atomic_write(path) as partial:
        Image.fromarray(np.vstack(rows)).save(partial, "PNG", compress_level=1)
