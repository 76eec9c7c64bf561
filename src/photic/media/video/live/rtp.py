"""H.264 and HEVC in RTP, without the SDP file that FFmpeg needs: what a BlueROV sends.

The payload formats are those of RFC 6184 and RFC 7798.
"""

import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from av import Packet

CLOCK = Fraction(1, 90_000)
MPEG_TS, FIRST_DYNAMIC = 33, 96
_REPORTS = range(72, 77)  # RTCP on the same port
_START_CODE = b"\0\0\0\1"
_MAX_FRAME_PARTS = 1 << 15


class Rtp(NamedTuple):
    payload_type: int
    ends_frame: bool
    sequence: int
    timestamp: int
    payload: bytes


def parse(datagram: bytes) -> Rtp | None:
    """The RTP packet in a datagram, or None if it holds something else."""
    if len(datagram) < 12 or datagram[0] >> 6 != 2 or datagram[1] & 0x7F in _REPORTS:
        return None
    flags, kind, sequence, timestamp = struct.unpack_from(">BBHI", datagram)
    start = 12 + 4 * (flags & 0x0F)
    if flags & 0x10:
        start += 4 + 4 * int.from_bytes(datagram[start + 2 : start + 4])
    end = len(datagram) - (datagram[-1] if flags & 0x20 else 0)
    return Rtp(kind & 0x7F, kind > 0x7F, sequence, timestamp, datagram[start:end])


def codec_of(payload: bytes) -> str | None:
    """The codec whose parameter sets a payload starts with. Decoding cannot begin without them."""
    if payload[:2] == b"\x40\x01" or payload[:2] == b"\x60\x01":
        return "hevc"
    if len(payload) > 3 and payload[0] & 0x9F in (7, 24):
        return "h264"
    return None


def frames_of(packets: Iterable[Rtp], codec: str) -> Iterator[Packet]:
    """One packet for each frame, as soon as its last part arrives."""
    parts: list[bytes] = []
    pts, keyframe, previous = 0, False, None

    def frame() -> Packet:
        nonlocal keyframe
        packet = Packet(b"".join(parts))
        packet.pts, packet.time_base, packet.is_keyframe = pts, CLOCK, keyframe
        parts.clear()
        keyframe = False
        return packet

    for rtp in packets:
        if previous and rtp.sequence == previous.sequence:
            continue
        if previous and rtp.timestamp != previous.timestamp:
            if parts:
                yield frame()  # its last part was lost, or not marked
            pts += (rtp.timestamp - previous.timestamp + (1 << 31)) % (1 << 32) - (1 << 31)
        previous = rtp
        for starts_unit, data in _pieces(rtp.payload, codec):
            if starts_unit:
                parts.append(_START_CODE)
                keyframe |= _is_key(data[0], codec)
            if parts:
                parts.append(data)
        if parts and (rtp.ends_frame or len(parts) > _MAX_FRAME_PARTS):
            yield frame()


def _unit_type(header: int, codec: str) -> int:
    return header & 0x1F if codec == "h264" else header >> 1 & 0x3F


def _is_key(header: int, codec: str) -> bool:
    return _unit_type(header, codec) in ((5, 7) if codec == "h264" else range(16, 22))


def _pieces(payload: bytes, codec: str) -> Iterator[tuple[bool, bytes]]:
    """The pieces of NAL units in a payload, and whether each starts a unit."""
    header, bundle, fragment = (1, 24, 28) if codec == "h264" else (2, 48, 49)
    if len(payload) <= header:
        return
    kind = _unit_type(payload[0], codec)
    if kind == bundle:
        at = header
        while size := int.from_bytes(payload[at : at + 2]):
            if unit := payload[at + 2 : at + 2 + size]:
                yield True, unit
            at += 2 + size
    elif kind != fragment:
        yield True, payload
    elif not payload[header] & 0x80:
        yield False, payload[header + 1 :]
    elif codec == "h264":
        yield True, bytes([payload[0] & 0xE0 | payload[1] & 0x1F]) + payload[2:]
    else:
        yield True, bytes([payload[0] & 0x81 | (payload[2] & 0x3F) << 1, payload[1]]) + payload[3:]
