"""Noticing that a clip is cut short, which FFmpeg mostly passes over in silence."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from photic.errors import MediaError
from photic.media.ifd import Buffer
from photic.media.signatures import boxes

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"


def cut_short() -> MediaError:
    return MediaError("the clip is cut short: the recording or the copy did not finish")


@contextmanager
def mapped(path: Path) -> Iterator[Buffer]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def check_length(path: Path) -> None:
    """Refuse a file that is shorter than its own headers say."""
    if not path.stat().st_size:
        raise MediaError("the file is empty")
    with mapped(path) as data:
        if _stated_length(data) > len(data):
            raise cut_short()


def _stated_length(data: Buffer) -> int:
    head = bytes(data[:1024])
    if head[4:8] in _FIRST_BOXES:
        ends = {name: end for name, _, end in boxes(data, 0, len(data))}
        if b"moov" not in ends:
            raise MediaError("the clip has no index: the recording or the copy did not finish")
        return max(ends.get(name, 0) for name in (b"moov", b"moof", b"mdat"))
    if head.startswith(b"RIFF"):
        end = 0
        while data[end : end + 4] == b"RIFF":  # a long AVI is a run of these
            size = int.from_bytes(data[end + 4 : end + 8], "little")
            if size == 0xFFFFFFFF:
                break
            end += 8 + size
        return end
    if head.startswith(_MATROSKA) and (at := head.find(_SEGMENT) + 4) > 4:
        width = 9 - head[at].bit_length()
        unknown = (1 << 7 * width) - 1  # what a live recorder writes
        size = int.from_bytes(head[at : at + width]) & unknown
        return 0 if size == unknown else at + width + size
    return 0
