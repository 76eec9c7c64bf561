"""Reading and changing an EXIF block while leaving the rest of its bytes where they are."""

import struct
from contextlib import suppress

from photic.media.ifd import SHORT, Directory, Layout, Tag, find

PREFIX = b"Exif\0\0"


def parse(exif: bytes | None) -> tuple[Layout, Directory]:
    """The block's first directory, which is empty if the block is missing or damaged."""
    if exif:
        with suppress(struct.error, OverflowError):
            layout = Layout.of(exif)
            return layout, layout.read(exif)
    return Layout(), {}


def orientation(exif: bytes | None) -> int:
    layout, fields = parse(exif)
    value = layout.number(fields.get(Tag.ORIENTATION))
    return value if 1 <= value <= 8 else 1


def says_adobe_rgb(exif: bytes | None) -> bool:
    """Cameras set to Adobe RGB embed no profile; they say so here."""
    layout, fields = parse(exif)
    index = find(fields, Tag.EXIF, Tag.INTEROPERABILITY, Tag.INTEROPERABILITY_INDEX)
    space = layout.number(find(fields, Tag.EXIF, Tag.COLOUR_SPACE))
    return space == 2 or (space != 1 and index is not None and index.value.startswith(b"R03"))


def with_fields(exif: bytes | None, changes: Directory) -> bytes:
    """The block with `changes` made in its first directory, which moves to the end."""
    layout, fields = parse(exif)
    if not exif or not fields:
        return layout.block(changes)
    block = bytearray(exif + bytes(len(exif) % 2))
    start, old_link = len(block), layout.link(exif, layout.first(exif))
    block += layout.write(layout.read(exif, nested={}) | changes, start)
    link = layout.link(block, start)
    block[link : link + 4] = exif[old_link : old_link + 4].ljust(4, b"\0")
    layout.offset.pack_into(block, 4, start)
    return bytes(block)


def with_orientation(exif: bytes | None, value: int) -> bytes | None:
    if orientation(exif) == value:
        return exif
    return with_fields(exif, {Tag.ORIENTATION: parse(exif)[0].field(SHORT, value)})
