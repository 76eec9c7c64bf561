"""PNG of any depth, and its animations."""

import io
import logging
import math
import struct
from fractions import Fraction
from pathlib import Path

import imagecodecs
import numpy as np

from photic.errors import MediaError
from photic.media.photos import animation, exif, png_chunks
from photic.media.photos.photo import CREDENTIALS_NOTE, Frame, Metadata, Photo, check_size
from photic.media.photos.pixels import packed
from photic.media.photos.png_chunks import Chunk

# libpng's warnings name no file, and real damage raises an error as well.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())

_STILL = {b"IHDR", b"PLTE", b"tRNS", b"IDAT"}
# These describe the old samples, so they are written afresh or not at all.
_STALE = _STILL | {b"acTL", b"fcTL", b"fdAT", b"sBIT", b"hIST", b"sPLT", b"iDOT", b"caBX"}
_COLOUR, _ALPHA, _PALETTE = 2, 4, 3


def read(path: Path) -> Photo:
    data = path.read_bytes()
    chunks = png_chunks.parse(data)
    contents = dict(chunks)
    width, height, bits, colour_type = struct.unpack_from(">IIBB", contents[b"IHDR"])
    check_size(width * height)
    photo = Photo("png", [])
    if b"acTL" in contents:
        if bits == 16:
            raise MediaError("16-bit PNG animations are not supported; save the frames as stills")
        from PIL.PngImagePlugin import PngImageFile

        alpha = colour_type & _ALPHA or b"tRNS" in contents
        mode = ("RGB" if colour_type & _COLOUR else "L") + ("A" if alpha else "")
        photo.frames = animation.frames_of(PngImageFile(io.BytesIO(data)), mode)
        photo.plays = int.from_bytes(contents[b"acTL"][4:])
    else:
        photo.frames = [Frame(imagecodecs.png_decode(data))]

    main = photo.frames[0]
    main.metadata = png_chunks.metadata_of(chunks)
    main.orientation = exif.orientation(main.metadata.exif)
    stale = _STALE | ({b"bKGD"} if bits < 8 or colour_type == _PALETTE else set())
    main.native = [chunk for chunk in chunks if chunk.name not in stale]
    for frame in photo.frames[1:]:
        frame.stated_by = main.metadata
    if bits < 8 and colour_type != _PALETTE:
        photo.notes.append(f"{bits}-bit samples were widened to 8 bits")
    if b"caBX" in contents:
        photo.notes.append(CREDENTIALS_NOTE)
    if any(chunk.keyword and not chunk.holds for chunk in chunks):
        photo.native_only.append("the PNG's text fields")
    return photo


def write(photo: Photo, path: Path, quality: int | None) -> list[str]:
    main = photo.frames[0]
    with path.open("wb") as file:
        file.write(png_chunks.SIGNATURE)
        sequence = 0
        for frame in photo.frames:
            header, *pieces = _compressed(frame.pixels)
            chunks = [header, *_metadata_chunks(main)] if frame is main else []
            if frame is main and len(photo.frames) > 1:
                shown = sum(frame.milliseconds is not None for frame in photo.frames)
                chunks.append(Chunk(b"acTL", struct.pack(">II", shown, photo.plays)))
            if len(photo.frames) > 1 and frame.milliseconds is not None:
                chunks.append(_frame_control(sequence, header, frame.milliseconds))
                sequence += 1
            if frame is not main:
                joined = b"".join(piece.content for piece in pieces)
                pieces = [Chunk(b"fdAT", sequence.to_bytes(4) + joined)]
                sequence += 1
            file.writelines(chunk.encoded() for chunk in chunks + pieces)
        file.write(Chunk(b"IEND", b"").encoded())
    return []


def _compressed(pixels: np.ndarray) -> list[Chunk]:
    """The header and the picture data. Trying harder takes five times as long to save a tenth."""
    encoded = imagecodecs.png_encode(
        packed(pixels),
        level=2,
        filter=imagecodecs.PNG.FILTER.PAETH,
    )
    return [chunk for chunk in png_chunks.parse(bytes(encoded)) if chunk.name in _STILL]


def _metadata_chunks(frame: Frame) -> list[Chunk]:
    if frame.native is None:
        return png_chunks.chunks_of(frame.metadata)
    # The file's own chunks stay, but for those in which a preview has been repainted.
    old = png_chunks.metadata_of(frame.native)
    changed = {
        name: value for name, value in vars(frame.metadata).items() if value != getattr(old, name)
    }
    kept = [chunk for chunk in frame.native if chunk.holds not in changed]
    return kept + png_chunks.chunks_of(Metadata(**changed))


def _frame_control(sequence: int, header: Chunk, milliseconds: float) -> Chunk:
    seconds = Fraction(min(milliseconds / 1000, 65535))
    seconds = seconds.limit_denominator(65535 // max(math.ceil(seconds), 1))  # both fit 16 bits
    timing = struct.pack(">HH", *seconds.as_integer_ratio())
    return Chunk(b"fcTL", sequence.to_bytes(4) + header.content[:8] + bytes(8) + timing + bytes(2))
