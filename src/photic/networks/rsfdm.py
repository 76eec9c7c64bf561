"""RSFDM-Net: a pixel-wise primary net, modulated by a conditional net that sees a thumbnail.

Sections and equations are those of "RSFDM-Net: Real-time Spatial and Frequency Domains Modulation
Network for Underwater Image Enhancement". docs/models/rsfdm.md lists what the paper leaves open.
"""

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
    guarded
        Whether dark and flat frames are protected in use; see `dark_frames`.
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
        guarded: bool = True,
    ) -> None:
        super().__init__()
        self.thumbnail_size, self.guarded = thumbnail_size, guarded
        self.conditional = ConditionalNet(afgm, attention)
        self.primary = PrimaryNet(normalisation, CONDITION_WIDTH, epsilon)

    def forward(self, thumbnail: Tensor, pixels: Tensor) -> Tensor:
        thumbnail = thumbnails(thumbnail, self.thumbnail_size)
        condition = self._condition(thumbnail)
        with torch.autocast(pixels.device.type, enabled=False):  # bfloat16 would band the colours
            known = _centred(thumbnail).flatten(2).contiguous()
            colours = known if pixels is thumbnail else _centred(pixels).flatten(2)
            change = run_folded(self.primary, known, colours, condition.float())
        return self._changed(pixels, change, thumbnail)

    def layer_by_layer(self, thumbnail: Tensor, pixels: Tensor) -> Tensor:
        """The same result as `forward`, with every module run on every pixel as in the paper."""
        thumbnail = thumbnails(thumbnail, self.thumbnail_size)
        known = self.thumbnail_size**2
        colours = _centred(torch.cat([thumbnail.flatten(2), pixels.flatten(2)], 2))
        change = self.primary(colours, self._condition(thumbnail), known)[..., known:]
        return self._changed(pixels, change, thumbnail)

    def _changed(self, pixels: Tensor, change: Tensor, thumbnail: Tensor) -> Tensor:
        result = pixels + change.reshape(pixels.shape) / 4
        return (
            restrained(result, pixels, thumbnail) if self.guarded and not self.training else result
        )

    def _condition(self, thumbnail: Tensor) -> Tensor:
        # Averaging calms the aliasing of point samples, which the convolutions would pick up.
        return self.conditional(_centred(functional.avg_pool2d(thumbnail, 2)))


def _centred(colours: Tensor) -> Tensor:
    return 4 * colours - 2
