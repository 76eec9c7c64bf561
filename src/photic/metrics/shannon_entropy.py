"""Shannon entropy."""

import math

from scipy.special import entr

from photic.metrics.inputs import Picture, as_bytes
from photic.metrics.planes import grey, histogram


def entropy(image: Picture) -> float:
    """Entropy of the 256 grey levels, from 0 to 8 bits. Higher is better."""
    plane = grey(as_bytes(image))
    return float(entr(histogram(plane) / plane.size).sum() / math.log(2))
