"""Reading and writing photos whole. A format's codec is imported when the format is met."""

from pathlib import Path

import numpy as np

from photic.errors import MediaError
from photic.media.discovery import identify
from photic.media.photos.photo import Frame, Metadata, Photo, Role
from photic.media.photos.pixels import as_rgb, upright

__all__ = ["Frame", "Metadata", "Photo", "Role", "read_photo", "read_rgb", "upright", "write_photo"]


def read_photo(path: Path) -> Photo:
    import imagecodecs

    kind = identify(path)
    if kind in (None, "video"):
        raise MediaError("not a photo")
    try:
        pixels = getattr(imagecodecs, f"{kind}_decode")(path.read_bytes())
    except Exception as error:
        raise MediaError(f"the file is damaged: {error}") from error
    return Photo(str(kind), [Frame(pixels)])


def read_rgb(path: Path) -> np.ndarray:
    return as_rgb(read_photo(path).pixels)


def write_photo(photo: Photo, path: Path, format: str, quality: int | None = None) -> list[str]:
    import imagecodecs

    path.write_bytes(getattr(imagecodecs, f"{format}_encode")(photo.pixels))
    return []
