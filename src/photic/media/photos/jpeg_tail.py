"""What follows a JPEG's main picture: stereo views, previews, gain maps, clips, makers' data."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from photic.media.ifd import LONG, SHORT, Layout, Tag, find
from photic.media.photos import exif, jpeg_segments, mpf
from photic.media.photos.jpeg_segments import Stream

_GAIN_MAP_SIGNS = (b"hdr-gain-map", b"hdrgainmap", b"HDRGainMap", b"urn:iso:std:iso:ts:21496")
_AUXILIARY_SIGNS = (b"AuxiliaryImageType", b"depthData", b"photos/dd/1.0")
_PADDING = re.compile(rb"[\0\xff]*")
_LONGEST_HEADER = 256  # that a maker puts before a preview


class Kind(Enum):
    PICTURE = auto()
    PREVIEW = auto()
    GAIN_MAP = auto()
    DATA = auto()  # copied as it is


@dataclass
class Part:
    kind: Kind
    start: int
    content: bytes
    stream: Stream | None = None
    entry: mpf.Entry | None = None


def read_parts(data: bytes, main: Stream, index: mpf.Index | None, notes: list[str]) -> list[Part]:
    """Parts that cover the rest of the file, in order."""
    parts: list[Part] = []
    position = main.end
    for entry in sorted(index.entries[1:] if index else [], key=lambda entry: entry.start):
        # Metadata editors shift or strip the pictures, and leave the index as it was.
        listed = entry.start >= position and jpeg_segments.START.match(data, entry.start)
        start = entry.start if listed else _next_start(data, position)
        if start is None:
            if entry.kind == mpf.MULTI_FRAME:
                notes.append("the file lists a further view that it does not hold")
            continue
        stream = jpeg_segments.parse(data, start)
        parts += _unlisted(data, position, start, main)
        kind = _kind_of_listed(entry, stream, main)
        parts.append(Part(kind, start, data[start : stream.end], stream, entry))
        position = stream.end
    return parts + _unlisted(data, position, len(data), main)


def unenhanced(parts: list[Part]) -> list[str]:
    """Names for what is copied as it is, though it shows the old colours."""
    kept = [part for part in parts if part.kind is Kind.DATA]
    names = []
    if any(re.search(rb"ftyp(mp4|iso|qt  )", part.content) for part in kept if not part.stream):
        names.append("the motion photo's clip")
    elif any(_shows_colour(part) for part in kept):
        names.append("a further picture stored after the main one")
    return names


def with_pointers_moved(
    head: bytes, old_exif: tuple[int, bytes], new_exif: tuple[int, bytes], moves: dict[int, int]
) -> bytes:
    """Olympus, Samsung and others point from the maker notes to a preview after the picture."""
    (old_base, block), (new_base, new_block) = old_exif, new_exif
    note = find(exif.parse(block)[1], Tag.EXIF, Tag.MAKER_NOTE)
    if note is None:
        return head
    start, end = new_base + note.position, new_base + len(new_block)
    notes = head[start:end]
    bases = [(0, 0), (old_base, new_base), (old_base + note.position, start)]
    for layout in (Layout("<"), Layout(">")):
        one_long = layout.field(SHORT, LONG).value + layout.offset.pack(1)
        pointers = {
            one_long + layout.offset.pack(old - was): one_long + layout.offset.pack(new - now)
            for old, new in moves.items()
            for was, now in bases
        }
        for before, after in pointers.items():
            notes = notes.replace(before, after)
    return head[:start] + notes + head[end:]


def _next_start(data: bytes, position: int) -> int | None:
    padded = _PADDING.match(data, position).end()  # type: ignore[union-attr]
    match = jpeg_segments.START.search(data, max(position, padded - 1), padded + _LONGEST_HEADER)
    return match.start() if match else None


def _unlisted(data: bytes, start: int, end: int, main: Stream) -> list[Part]:
    parts = []
    while (found := _next_start(data, start)) is not None:
        stream = jpeg_segments.parse_if_whole(data, found)
        if stream is None or stream.end > end:
            break
        kind = Kind.DATA
        if stream.mentions(*_GAIN_MAP_SIGNS):
            kind = Kind.GAIN_MAP
        elif stream.width < main.width and not main.mentions(*_AUXILIARY_SIGNS):
            kind = Kind.PREVIEW
        parts.append(Part(Kind.DATA, start, data[start:found]))
        parts.append(Part(kind, found, data[found : stream.end], stream))
        start = stream.end
    parts.append(Part(Kind.DATA, start, data[start:end]))
    return [part for part in parts if part.content]


def _kind_of_listed(entry: mpf.Entry, stream: Stream, main: Stream) -> Kind:
    if entry.kind == mpf.PREVIEW:
        return Kind.PREVIEW
    if entry.kind == mpf.MULTI_FRAME:
        return Kind.PICTURE
    if entry.kind == mpf.GAIN_MAP or stream.mentions(*_GAIN_MAP_SIGNS):
        return Kind.GAIN_MAP
    if entry.kind == mpf.ORIGINAL or stream.mentions(*_AUXILIARY_SIGNS):
        return Kind.DATA
    if entry.number == 2 and main.mentions(*_GAIN_MAP_SIGNS):
        return Kind.GAIN_MAP
    return Kind.DATA if stream.channels < min(main.channels, 3) else Kind.PICTURE


def _shows_colour(part: Part) -> bool:
    match = jpeg_segments.START.search(part.content)
    stream = match and jpeg_segments.parse_if_whole(part.content, match.start())
    return bool(stream and stream.channels > 1 and not stream.mentions(*_AUXILIARY_SIGNS))
