"""WebP and its animations. A lossless file stays lossless."""

import io
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from photic.errors import MediaError
from photic.media.photos import animation, exif
from photic.media.photos.photo import TRUNCATED, Metadata, Photo, check_size

_QUALITY = 95
_LOSSLESS_EFFORT = 25
_STANDARD = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"EXIF", b"XMP ", b"ICCP"}
_MISSPELT_XMP = b"XMP\0"  # as ImageMagick 6 writes it


def read(path: Path) -> Photo:
    data = path.read_bytes()
    end = 8 + int.from_bytes(data[4:8], "little")
    if end > len(data) + 1:  # some writers count a padding byte that they leave out
        raise MediaError(TRUNCATED)
    if data[12:16] == b"VP8X":  # opening the file allocates its canvas
        width, height = (1 + int.from_bytes(data[at : at + 3], "little") for at in (24, 27))
        check_size(width * height)
    image = WebPImageFile(io.BytesIO(data))
    info = dict(image.info)
    chunks = dict(_chunks(data, 12, end))
    if _MISSPELT_XMP in chunks:
        info.setdefault("xmp", data[chunks.pop(_MISSPELT_XMP)])
    frames = animation.frames_of(image, image.mode)
    main = frames[0]
    main.metadata = Metadata(
        exif=info.get("exif", b"").removeprefix(exif.PREFIX) or None,
        xmp=info.get("xmp"),
        icc=info.get("icc_profile"),
    )
    main.orientation = exif.orientation(main.metadata.exif)
    main.native = info.get("background")
    for frame in frames[1:]:
        frame.stated_by = main.metadata
    names = set(chunks)
    notes = ["the WebP's private chunks could not be carried over"] if names - _STANDARD else []
    return Photo("webp", frames, b"VP8 " not in names, plays=info.get("loop", 0), notes=notes)


def write(photo: Photo, path: Path, quality: int | None) -> list[str]:
    shown = [frame for frame in photo.frames if frame.milliseconds is not None] or photo.frames
    first, *others = (Image.fromarray(frame.pixels) for frame in shown)
    lossless = photo.lossless and quality is None
    first.save(
        path,
        "WEBP",
        save_all=bool(others),
        append_images=others,
        duration=[round(frame.milliseconds or 0) for frame in shown],
        loop=photo.plays,
        background=photo.frames[0].native or (0, 0, 0, 0),
        lossless=lossless,
        quality=_LOSSLESS_EFFORT if lossless else _QUALITY if quality is None else quality,
        method=2,
        exact=True,
        exif=photo.metadata.exif or b"",
        xmp=photo.metadata.xmp or b"",
        icc_profile=photo.metadata.icc or b"",
    )
    return []


def _chunks(data: bytes, start: int, end: int) -> Iterator[tuple[bytes, slice]]:
    while start + 8 <= end:
        name, size = data[start : start + 4], int.from_bytes(data[start + 4 : start + 8], "little")
        yield name, slice(start + 8, start + 8 + size)
        start += 8 + (16 if name == b"ANMF" else size + size % 2)  # a frame holds chunks of its own
