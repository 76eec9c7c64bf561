"""Where a track's chroma samples lie among its pixels."""

import io
import re
from contextlib import suppress

import av
from av import VideoStream

from photic.media.video.frames import subsampling_of

# Matroska's ChromaSitingHorz and ChromaSitingVert, and FFmpeg's names for their values.
_ELEMENTS = re.compile(rb"\x55\xb7\x81(.)\x55\xb8\x81(.)", re.DOTALL)
_NAMES = {
    (2, 2): "center",
    (1, 1): "topleft",
    (2, 1): "top",
    (1, 3): "bottomleft",
    (2, 3): "bottom",
}


def unusual_siting(track: VideoStream) -> str | None:
    """FFmpeg's name for the siting of 4:2:0 chroma, unless it is the left that players assume.

    PyAV does not report it, but FFmpeg states it in the header of a Matroska file.
    """
    if not track.format or subsampling_of(track.format) != (2, 2):
        return None
    header = io.BytesIO()
    with suppress(ValueError, av.FFmpegError), av.open(header, "w", "matroska") as trial:
        trial.add_stream_from_template(track, opaque=True)
        trial.start_encoding()
    found = _ELEMENTS.search(header.getvalue())
    return _NAMES.get((found[1][0], found[2][0])) if found else None
