"""Listening on a UDP port, where what arrives says whether it is RTP or a transport stream."""

import io
import ipaddress
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from photic.errors import InputError
from photic.media.video.threads import POLL_SECONDS

_BUFFER_BYTES = 4 << 20  # a keyframe arrives all at once
DATAGRAM_BYTES = 1 << 16


def plain_address(url: str) -> tuple[str, int] | None:
    """Where a udp:// or rtp:// URL listens. None if it is other, multicast, or has options."""
    if not url.startswith(("udp://", "rtp://")) or "?" in url:
        return None
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        port = None
    if not port:
        raise InputError("a UDP source needs a port, as in udp://:5600")
    with suppress(ValueError):
        if ipaddress.ip_address(host).is_multicast:
            return None
    return host, port


def listen(address: tuple[str, int]) -> socket.socket:
    port = socket.socket(
        socket.AF_INET6 if ":" in address[0] else socket.AF_INET, socket.SOCK_DGRAM
    )
    try:
        port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        port.bind(address)
    except OSError:
        port.close()
        raise
    port.settimeout(POLL_SECONDS)
    return port


def datagrams(port: socket.socket, silence: float, stop: threading.Event) -> Iterator[bytes]:
    """What arrives, until nothing has for `silence` seconds."""
    heard = time.monotonic()
    while not stop.is_set() and time.monotonic() - heard < silence:
        with suppress(TimeoutError):
            yield port.recv(DATAGRAM_BYTES)
            heard = time.monotonic()


class DatagramFile(io.RawIOBase):
    """Datagrams end to end, for FFmpeg to read."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._rest = b""

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        piece = self._rest or next(self._pieces, b"")
        self._rest = piece[size:]
        return piece[:size]
