"""Photoshop's resource block, in which JPEG and some other files keep IPTC."""

import re
import struct
from collections.abc import Iterator

_IPTC, _IPTC_DIGEST = 0x0404, 0x0425
_HEADER = re.compile(rb"8BIM(..)(.)", re.DOTALL)


def iptc_of(block: bytes) -> bytes | None:
    return next((content for number, content in _resources(block) if number == _IPTC), None)


def holds_more_than_iptc(block: bytes) -> bool:
    return any(number not in (_IPTC, _IPTC_DIGEST) for number, _ in _resources(block))


def _resources(block: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while match := _HEADER.match(block, position):
        start = match.end() + (match[2][0] | 1) + 4  # past the padded name and the size
        size = int.from_bytes(block[start - 4 : start])
        yield int.from_bytes(match[1]), block[start : start + size]
        position = start + size + size % 2


def block_of(iptc: bytes) -> bytes:
    return struct.pack(">4sHHI", b"8BIM", _IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
