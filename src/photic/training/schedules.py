"""The learning rate as a function of the step, so that it needs no saved state."""

import math

from photic.training.recipe import Optimiser


def learning_rate(settings: Optimiser, step: int, total: int) -> float:
    """The rate for `step`, counted from 0. The curves are PyTorch's OneCycleLR and CyclicLR."""
    rate = settings.learning_rate
    if settings.schedule == "cyclic":
        rise = 1 - abs(step / settings.cyclic_steps % 2 - 1)
        return rate * (1 + (settings.cyclic_peak - 1) * rise)
    if settings.schedule == "one-cycle":
        top = max(settings.warm_up * total - 1, 0)
        if step < top:
            return _ease(rate / 25, rate, step / top)
        return _ease(rate, rate / 25e4, (step - top) / max(total - 1 - top, 1))
    return rate


def _ease(start: float, end: float, progress: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2
