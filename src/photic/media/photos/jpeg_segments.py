"""The marker segments of one JPEG stream."""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

from photic.errors import MediaError
from photic.media.photos.photo import TRUNCATED

APP0, APP1, APP2, APP11, APP13, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xEE, 0xFE
CAPACITY = 65533
START = re.compile(rb"\xff\xd8\xff[\xc0-\xc4\xdb\xdd\xe0-\xef\xfe]")
_MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd7\xff]")
_SIZE_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SOI, _EOI, _SCAN = 0xD8, 0xD9, 0xDA
_SUBSAMPLINGS = {0x21: "422", 0x22: "420", 0x12: "440"}


class Segment(NamedTuple):
    marker: int
    payload: bytes
    position: int = 0  # of the payload, in the data that it was read from

    def is_a(self, marker: int, prefix: bytes) -> bool:
        return self.marker == marker and self.payload.startswith(prefix)

    def encoded(self) -> bytes:
        return struct.pack(">BBH", 0xFF, self.marker, len(self.payload) + 2) + self.payload


@dataclass
class Stream:
    """A JPEG picture that lies at `start:end` of some data."""

    start: int
    end: int
    segments: list[Segment]  # application segments and comments, in order
    bits: int
    height: int
    width: int
    channels: int
    subsampling: str

    def mentions(self, *signs: bytes) -> bool:
        return any(sign in segment.payload for segment in self.segments for sign in signs)


def parse(data: bytes, start: int = 0) -> Stream:
    """Walk a stream to its end. libjpeg would paint the rest of a truncated one grey."""
    segments: list[Segment] = []
    size = b""
    scanned = False
    position = start + 2
    while match := _MARKER.search(data, position):
        marker, position = match[0][1], match.end()
        if marker == _SOI:
            break
        if marker == _EOI:
            if len(size) < 9 or not scanned:
                raise MediaError("the file is damaged: it holds no picture")
            bits, height, width, channels, _, sampling = struct.unpack_from(">BHHBBB", size)
            subsampling = _SUBSAMPLINGS.get(sampling, "444")
            return Stream(start, position, segments, bits, height, width, channels, subsampling)
        end = position + int.from_bytes(data[position : position + 2])
        if APP0 <= marker <= 0xEF or marker == COMMENT:
            segments.append(Segment(marker, data[position + 2 : end], position + 2))
        elif marker in _SIZE_MARKERS and not size:
            size = data[position + 2 : end]
        scanned |= marker == _SCAN
        position = end
    raise MediaError(TRUNCATED)


def parse_if_whole(data: bytes, start: int) -> Stream | None:
    try:
        return parse(data, start) if START.match(data, start) else None
    except MediaError:
        return None


def split(marker: int, prefix: bytes, content: bytes) -> list[Segment]:
    """As many segments as `content` needs, each starting with `prefix`."""
    return [Segment(marker, prefix + piece) for piece in pieces(content, len(prefix))]


def pieces(content: bytes, overhead: int) -> list[bytes]:
    room = CAPACITY - overhead
    return [content[at : at + room] for at in range(0, len(content), room)]


def header(segments: list[Segment]) -> bytes:
    return b"\xff\xd8" + b"".join(segment.encoded() for segment in segments)


def of_header(head: bytes) -> list[Segment]:
    """The inverse of `header`, which tells where each segment lies."""
    segments, position = [], 2
    while position < len(head):
        end = position + 2 + int.from_bytes(head[position + 2 : position + 4])
        segments.append(Segment(head[position + 1], head[position + 4 : end], position + 4))
        position = end
    return segments


def body(encoded: bytes) -> memoryview:
    """What libjpeg wrote, less its start marker and the JFIF or Adobe segment after that."""
    has_segment = encoded[3] in (APP0, APP14)
    return memoryview(encoded)[4 + int.from_bytes(encoded[4:6]) if has_segment else 2 :]
