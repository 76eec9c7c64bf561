"""Noticing that a clip is cut short or broken, which FFmpeg mostly passes over in silence."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from photic.errors import MediaError
from photic.media.ifd import Buffer
from photic.media.signatures import boxes

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
_MATROSKA, _SEGMENT, _CLUSTER = map(bytes.fromhex, ("1a45dfa3", "18538067", "1f43b675"))
# With those, all that RFC 9559 allows directly in a segment or a cluster.
_OTHERS = """114d9b74 1549a966 1654ae6b 1c53bb6b 1941a469 1043a770 1254c367
e7 5854 a7 ab a3 a0 af ec bf"""
_ELEMENTS = {_MATROSKA, _SEGMENT, _CLUSTER, *map(bytes.fromhex, _OTHERS.split())}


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
    if head.startswith(_MATROSKA) and (at := head.find(_SEGMENT)) > 0:
        _, start, length = _element(data, at)
        return start + (length or 0)
    return 0


def check_structure(path: Path) -> None:
    """Refuse a Matroska file with a damaged stretch, which FFmpeg would skip."""
    with mapped(path) as data:
        at, end = 0, len(data) if data[:4] == _MATROSKA else 0
        while at < end:
            name, start, size = _element(data, at)
            if name not in _ELEMENTS:
                raise MediaError(f"the clip is damaged, {at / len(data):.0%} of the way through")
            if name == _SEGMENT and size:
                end = start + size
            at = start if name in (_SEGMENT, _CLUSTER) else start + (size or 0)
            if at > len(data):
                raise cut_short()


def _element(data: Buffer, at: int) -> tuple[bytes, int, int | None]:
    """A Matroska element's ID, where its content starts, and its size unless recorded live."""
    head = bytes(data[at : at + 18]).ljust(18, b"\0")
    split = 9 - head[0].bit_length()
    width = 9 - head[split].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(head[split : split + width]) & unknown
    return head[:split], at + split + width, None if size == unknown else size
