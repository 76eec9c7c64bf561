"""Varying training pairs, and making pairs that teach a network to leave good pictures alone."""

from typing import Annotated

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor

Share = Annotated[float, Field(ge=0, le=1)]


class Variation(BaseModel):
    """A recipe's [variation] table. Everything is off by default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # Standard deviations, for each channel of the input. The reference stays as it is.
    gain: Share = 0
    gamma: Share = 0
    offset: Share = 0
    # The shares of a batch that become pairs of another kind.
    darkened: Share = 0
    already_good: Share = 0
    in_air: Share = 0


def vary(
    raw: Tensor, reference: Tensor, settings: Variation, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Vary a batch of pairs, Bx3x... in 0..1. Neither input is changed."""
    if settings == Variation():
        return raw, reference
    shape = raw.shape
    raw, reference = raw.flatten(2), reference.flatten(2)

    def normal(deviation: float, channels: int = 3) -> Tensor:
        return deviation * torch.randn(len(raw), channels, 1, generator=generator).to(raw.device)

    def uniform(low: float = 0, high: float = 1) -> Tensor:
        return low + (high - low) * torch.rand(len(raw), 1, 1, generator=generator).to(raw.device)

    def curved(pixels: Tensor, power: Tensor) -> Tensor:
        return (pixels.clamp_min(1e-6).log() * power).exp()

    raw = curved(raw, normal(settings.gamma).exp()) * normal(settings.gain).exp()
    raw = raw + normal(settings.offset)
    raw = raw * torch.where(uniform() < settings.darkened, uniform(0.35, 0.8), 1)

    kind = uniform()
    good, air = kind < settings.already_good, kind > 1 - settings.in_air
    if settings.in_air:
        # No photos from land are at hand, so references with their hues shuffled stand in.
        order = torch.rand(len(raw), 3, 1, generator=generator).argsort(1).to(raw.device)
        land = reference.gather(1, order.expand_as(reference))
        land = torch.lerp(land.mean(1, keepdim=True), land, uniform(0.2, 1.2)).clamp(0, 1)
        warmth = uniform(0, 0.3).square() * 4 * land.new_tensor([[0], [0.5], [1]])
        land = curved(land, normal(0.2, 1).exp()) * (1 - warmth) * uniform(0.85, 1.05)
        reference = torch.where(air, land.clamp(0, 1), reference)
    raw = torch.where(good | air, reference, raw.clamp(0, 1))
    return raw.reshape(shape), reference.reshape(shape)
