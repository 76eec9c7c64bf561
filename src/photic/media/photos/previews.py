"""Repainting the previews inside metadata, so that none goes on showing the old picture.

A new preview takes the old one's place and length, which leaves every offset around it right,
whichever maker's private structure points to it.
"""

import struct
from contextlib import suppress
from itertools import islice

import numpy as np

from photic.media.ifd import Layout, Tag
from photic.media.photos import jpeg_segments
from photic.media.photos.jpeg_segments import Stream
from photic.media.photos.pixels import as_rgb, channel_count, with_depth

_GOOD_QUALITIES, _POOR_QUALITIES = (90, 80, 65, 50), (35, 20, 10, 1)
_THUMBNAIL_OFFSET, _THUMBNAIL_LENGTH = 513, 514
_LARGEST_SIDE = 8192


def repainted(block: bytes, pixels: np.ndarray) -> bytes:
    """`block` with each JPEG preview in it showing `pixels`."""
    result = bytearray(block)
    done = 0
    for match in islice(jpeg_segments.START.finditer(block), 32):
        old = jpeg_segments.parse_if_whole(block, match.start())
        if old and old.start >= done and is_preview(old, pixels):
            result[old.start : old.end] = replacement(old, pixels)
            done = old.end
    return bytes(result)


def repainted_exif(exif: bytes, pixels: np.ndarray) -> bytes:
    """As `repainted`, but the standard thumbnail may move to the end to gain room."""
    result = bytearray(repainted(exif, pixels))
    with suppress(struct.error):  # a damaged block stays as it is
        layout = Layout.of(exif)
        link = layout.link(exif, layout.first(exif))
        (start,) = layout.offset.unpack_from(exif, link)
        fields = layout.read(exif, start, {}) if start else {}
        if Tag.STRIP_OFFSETS in fields:  # an uncompressed thumbnail, as old cameras wrote
            layout.offset.pack_into(result, link, 0)
        offset, length = fields.get(_THUMBNAIL_OFFSET), fields.get(_THUMBNAIL_LENGTH)
        old = jpeg_segments.parse_if_whole(exif, layout.number(offset))
        if old and offset and length and is_preview(old, pixels):
            small = _shrunk(pixels, old)
            new = _encoded(small, _GOOD_QUALITIES[1])
            cramped = len(_encoded(small, _GOOD_QUALITIES[-1])) > old.end - old.start
            if cramped and len(exif) + len(new) < jpeg_segments.CAPACITY - 6:
                result[old.start : old.end] = bytes(old.end - old.start)
                layout.offset.pack_into(result, offset.position, len(result))
                layout.offset.pack_into(result, length.position, len(new))
                result += new
    return bytes(result)


def is_preview(stream: Stream, pixels: np.ndarray) -> bool:
    """A grey picture beside a colour one is a depth map or a matte."""
    sized = (
        min(stream.width, stream.height) > 0 and max(stream.width, stream.height) <= _LARGEST_SIDE
    )
    return sized and (stream.channels > 1 or channel_count(pixels) < 3)


def replacement(old: Stream, pixels: np.ndarray) -> bytes:
    """The best preview of `pixels` that has the old one's length; blank if none can."""
    room = old.end - old.start
    small = _shrunk(pixels, old)
    attempts = (_encoded(small, quality) for quality in _GOOD_QUALITIES + _POOR_QUALITIES)
    return next((new for new in attempts if len(new) <= room), b"").ljust(room, b"\0")


def _shrunk(pixels: np.ndarray, old: Stream) -> np.ndarray:
    """`pixels` at the old preview's size, between black bars if the shapes differ."""
    from PIL import Image, ImageOps

    height, width = pixels.shape[:2]
    step = max(1, int(min(height / old.height, width / old.width) / 2))
    picture = Image.fromarray(as_rgb(with_depth(pixels[::step, ::step], np.uint8)))
    size = (old.width, old.height)
    mismatch = (width / height) / (old.width / old.height)
    if 1 / 1.03 < mismatch < 1.03 or min(picture.size) * min(size) < max(picture.size):
        return np.asarray(picture.resize(size, Image.Resampling.BILINEAR))
    return np.asarray(ImageOps.pad(picture, size, Image.Resampling.BILINEAR))


def _encoded(small: np.ndarray, quality: int) -> bytes:
    import imagecodecs

    encoded = bytes(imagecodecs.jpeg8_encode(small, quality, subsampling="420", optimize=True))
    return jpeg_segments.header([]) + jpeg_segments.body(encoded)
