"""Photoshop's resource block, in which JPEG and some other files keep IPTC."""

import re
import struct

_IPTC = 0x0404
_HEADER = re.compile(rb"8BIM(..)(.)", re.DOTALL)


def iptc_of(block: bytes) -> bytes | None:
    position = 0
    while match := _HEADER.match(block, position):
        start = match.end() + (match[2][0] | 1) + 4  # past the padded name and the size
        size = int.from_bytes(block[start - 4 : start])
        if int.from_bytes(match[1]) == _IPTC:
            return block[start : start + size]
        position = start + size + size % 2
    return None


def block_of(iptc: bytes) -> bytes:
    return struct.pack(">4sHHI", b"8BIM", _IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
