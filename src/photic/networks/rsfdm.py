"""RSFDM-Net: a pixel-wise primary net, modulated by a conditional net that sees a thumbnail.

Sections and equations are those of "RSFDM-Net: Real-time Spatial and Frequency Domains Modulation
Network for Underwater Image Enhancement". docs/models/rsfdm.md lists what the paper leaves open.
"""

from collections.abc import Callable
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from photic.networks.base import GradeNetwork, thumbnails
from photic.networks.dark_frames import restrained
from photic.networks.rsfdm_conditional import CONDITION_WIDTH, Attention, ConditionalNet
from photic.networks.rsfdm_folded import run_folded
from photic.networks.rsfdm_primary import Normalisation, PrimaryNet
from photic.networks.stretch import stretched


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
    stretch
        Whether to start from the picture with each channel stretched. The paper does not.
    guarded
        Whether dark and flat frames are protected in use; see `dark_frames`.
    """

    convolutional = True
    table_size = 25  # 33 is 2 dB closer to the network, but costs half a 4K frame's time

    def __init__(
        self,
        normalisation: Normalisation = "tfe",
        afgm: bool = True,
        attention: Attention = "mcam",
        thumbnail_size: Annotated[int, Field(ge=16, le=1024, multiple_of=16)] = 64,
        epsilon: Annotated[float, Field(gt=0)] = 1e-3,
        stretch: bool = False,
        guarded: bool = True,
    ) -> None:
        super().__init__()
        self.thumbnail_size, self.stretch, self.guarded = thumbnail_size, stretch, guarded
        self.conditional = ConditionalNet(afgm, attention)
        self.primary = PrimaryNet(normalisation, CONDITION_WIDTH, epsilon)

    def forward(self, thumbnail: Tensor, pixels: Tensor) -> Tensor:
        return self._run(run_folded, thumbnail, pixels)

    def layer_by_layer(self, thumbnail: Tensor, pixels: Tensor) -> Tensor:
        """The same result as `forward`, with every module run on every pixel as in the paper."""
        return self._run(_run_plainly, thumbnail, pixels)

    def _run(self, primary: Callable[..., Tensor], thumbnail: Tensor, pixels: Tensor) -> Tensor:
        thumbnail = thumbnails(thumbnail, self.thumbnail_size)
        # Averaging calms the aliasing of point samples, which the convolutions would pick up.
        condition = self.conditional(_centred(functional.avg_pool2d(thumbnail, 2))).float()
        with torch.autocast("cuda" if pixels.is_cuda else "cpu", enabled=False):  # or it would band
            start = self._start(pixels, thumbnail)
            colours = _centred(start).flatten(2).contiguous()
            known = colours
            if pixels is not thumbnail:
                known = _centred(self._start(thumbnail, thumbnail)).flatten(2)
            change = primary(self.primary, known, colours, condition)
        result = start + change.reshape(pixels.shape) / 4
        guarded = self.guarded and not self.training
        return restrained(result, pixels, thumbnail) if guarded else result

    def _start(self, pixels: Tensor, thumbnail: Tensor) -> Tensor:
        return stretched(pixels, thumbnail) if self.stretch else pixels


def _run_plainly(net: PrimaryNet, thumbnail: Tensor, pixels: Tensor, condition: Tensor) -> Tensor:
    known = thumbnail.shape[2]
    return net(torch.cat([thumbnail, pixels], 2), condition, known)[..., known:]


def _centred(colours: Tensor) -> Tensor:
    return 4 * colours - 2
