"""What HDR frames say of their mastering, and what of that an encoder can be given."""

import struct

from av import VideoFrame

_PARAMETER_NAMES = {
    "libx264": ("mastering-display", "cll"),
    "libx265": ("master-display", "max-cll"),
}
# These describe the brightness of each scene before it was graded.
_DYNAMIC = {
    "DOVI_METADATA": "Dolby Vision",
    "DYNAMIC_HDR_PLUS": "HDR10+",
    "DYNAMIC_HDR_VIVID": "HDR Vivid",
}


def mastering_parameters(frame: VideoFrame, encoder: str) -> list[str]:
    """The frame's mastering display and light levels, as x264 and x265 take them."""
    if encoder not in _PARAMETER_NAMES:
        return []
    display_name, levels_name = _PARAMETER_NAMES[encoder]
    parameters = []
    if display := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        parts = struct.unpack_from("20i", bytes(display))  # ten fractions
        scales = [50_000] * 8 + [10_000] * 2
        rx, ry, gx, gy, bx, by, wx, wy, darkest, brightest = (
            round(scale * top / (bottom or 1))
            for scale, top, bottom in zip(scales, parts[::2], parts[1::2], strict=True)
        )
        if brightest > darkest:
            colours = f"G({gx},{gy})B({bx},{by})R({rx},{ry})WP({wx},{wy})"
            parameters.append(f"{display_name}={colours}L({brightest},{darkest})")
    if levels := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        parameters.append("{}={},{}".format(levels_name, *struct.unpack_from("2I", bytes(levels))))
    return parameters


def hdr_losses(frame: VideoFrame, encoder: str) -> list[str]:
    notes = [
        f"{name} metadata no longer fits the graded picture and was left out; the HDR is kept"
        for kind, name in _DYNAMIC.items()
        if kind in frame.side_data
    ]
    if "MASTERING_DISPLAY_METADATA" in frame.side_data and encoder not in _PARAMETER_NAMES:
        notes.append(f"HDR mastering metadata cannot be given to {encoder} and was left out")
    return notes
