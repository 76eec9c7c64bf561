"""Cutting a picture into overlapping tiles, so that a spatial model's memory stays bounded."""

from itertools import pairwise, product
from typing import NamedTuple

Window = tuple[slice, slice]


class Tile(NamedTuple):
    read: Window  # of the picture, margins included
    keep: Window  # of what was read, less the margins
    write: Window  # of the picture: where the kept part belongs


def tiles(height: int, width: int, margin: int, side: int) -> list[Tile]:
    """Tiles of equal size, at most `side` plus margins, whose kept parts cover the picture."""
    spans = product(_spans(height, margin, side), _spans(width, margin, side))
    return [Tile(*zip(down, across, strict=True)) for down, across in spans]


def _spans(length: int, margin: int, side: int) -> list[tuple[slice, slice, slice]]:
    count = -(-length // side)
    spans = []
    for start, stop in pairwise(length * index // count for index in range(count + 1)):
        first, last = max(start - margin, 0), min(stop + margin, length)
        spans.append((slice(first, last), slice(start - first, stop - first), slice(start, stop)))
    return spans
