"""A PNG's chunks, and the metadata in them."""

import struct
import zlib
from typing import Any, NamedTuple

from photic.errors import MediaError
from photic.media.photos import exif, photoshop
from photic.media.photos.photo import TRUNCATED, Metadata

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
_XMP, _COMMENT, _RAW_PROFILE = b"XML:com.adobe.xmp", b"Comment", b"Raw profile type "
_INCHES_PER_METRE = 1 / 0.0254
_LARGEST_TEXT = 64 << 20


class Chunk(NamedTuple):
    name: bytes
    content: bytes

    def encoded(self) -> bytes:
        checksum = zlib.crc32(self.content, zlib.crc32(self.name))
        return len(self.content).to_bytes(4) + self.name + self.content + checksum.to_bytes(4)

    @property
    def keyword(self) -> bytes | None:
        return self.content[:80].partition(b"\0")[0] if self.name in _TEXTS else None

    @property
    def holds(self) -> str | None:
        """The field of Metadata that the chunk fills, if any."""
        return _FIELDS.get(self.keyword or self.name)


_FIELDS = {
    b"eXIf": "exif",
    _RAW_PROFILE + b"exif": "exif",
    _RAW_PROFILE + b"APP1": "exif",
    _XMP: "xmp",
    _RAW_PROFILE + b"xmp": "xmp",
    _RAW_PROFILE + b"iptc": "iptc",
    _RAW_PROFILE + b"8bim": "iptc",
    b"iCCP": "icc",
    b"cICP": "cicp",
    b"pHYs": "dpi",
    _COMMENT: "comment",
}


def parse(data: bytes) -> list[Chunk]:
    chunks: list[Chunk] = []
    position = len(SIGNATURE)
    while position + 12 <= len(data):
        size, name = struct.unpack_from(">I4s", data, position)
        if name == b"IEND":
            return chunks
        chunks.append(Chunk(name, data[position + 8 : position + 8 + size]))
        position += size + 12
    raise MediaError(TRUNCATED)


def metadata_of(chunks: list[Chunk]) -> Metadata:
    values: dict[str, Any] = {}
    for chunk in chunks:
        if chunk.holds and (value := _value_of(chunk)):
            values.setdefault(chunk.holds, value)
    return Metadata(**values)


def chunks_of(metadata: Metadata) -> list[Chunk]:
    chunks = []
    if metadata.cicp:
        chunks.append(Chunk(b"cICP", bytes([*metadata.cicp, 0, 1])))
    if metadata.icc:
        chunks.append(Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)))
    if metadata.dpi:
        density = (min(round(dots * _INCHES_PER_METRE), 2**31 - 1) for dots in metadata.dpi)
        chunks.append(Chunk(b"pHYs", struct.pack(">IIB", *density, 1)))
    if metadata.exif:
        chunks.append(Chunk(b"eXIf", metadata.exif))
    for keyword, text in ((_XMP, metadata.xmp), (_COMMENT, metadata.comment)):
        if text:
            chunks.append(Chunk(b"iTXt", keyword + bytes(5) + text.rstrip(b"\0")))
    if metadata.iptc:  # PNG has no chunk for IPTC; this is ImageMagick's and ExifTool's custom
        block = photoshop.block_of(metadata.iptc)
        text = f"\nIPTC profile\n{len(block):8}\n{block.hex(chr(10), -36)}\n".encode()
        chunks.append(Chunk(b"zTXt", _RAW_PROFILE + b"iptc\0\0" + zlib.compress(text)))
    return chunks


def _value_of(chunk: Chunk) -> bytes | tuple[float, float] | None:
    """None where the chunk is damaged, which viewers pass over too."""
    name, content = chunk
    try:
        if name == b"cICP":
            return content[0], content[1]
        if name == b"pHYs":
            across, down, unit = struct.unpack(">IIB", content)
            return (across / _INCHES_PER_METRE, down / _INCHES_PER_METRE) if unit else None
        value = content if name == b"eXIf" else _text_of(chunk)
        if content.startswith(_RAW_PROFILE):
            value = bytes.fromhex(value.split(b"\n", 3)[3].decode())
    except (IndexError, ValueError, struct.error, zlib.error):
        return None
    if chunk.holds == "iptc" and value.startswith(b"8BIM"):
        return photoshop.iptc_of(value)
    return value.removeprefix(exif.PREFIX)


def _text_of(chunk: Chunk) -> bytes:
    text = chunk.content.partition(b"\0")[2]
    if chunk.name == b"tEXt":
        return text
    if chunk.name != b"iTXt":
        return zlib.decompressobj().decompress(text[1:], _LARGEST_TEXT)
    compressed, text = text[0], text[2:].split(b"\0", 2)[2]
    return zlib.decompressobj().decompress(text, _LARGEST_TEXT) if compressed else text
