"""Means with percentile bootstrap intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
RESAMPLES = 2000
SEED = 0
_BATCHES = 40  # keeps the draws for a large folder small


class Estimate(NamedTuple):
    mean: float
    low: float | None  # one image, or an infinite mean, gives no interval
    high: float | None
    images: int

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and self.low * self.high > 0


def estimate(values: Sequence[float]) -> Estimate:
    """The mean of one or more `values`. The same values always give the same interval."""
    sample = np.asarray(values, float)
    count = len(sample)
    if count < 2 or not np.isfinite(sample).all():
        return Estimate(float(sample.mean()), None, None, count)
    rng = np.random.default_rng(SEED)
    shape = RESAMPLES // _BATCHES, count
    means = [sample[rng.integers(count, size=shape)].mean(axis=1) for _ in range(_BATCHES)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(float(sample.mean()), float(low), float(high), count)
