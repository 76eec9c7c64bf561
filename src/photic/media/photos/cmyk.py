"""Between inks and sRGB: a CMYK picture is graded as the colours that it prints."""

import numpy as np

from photic.grade.pixels import peak_of


def to_rgb(inks: np.ndarray, profile: bytes | None) -> np.ndarray:
    if (rgb := _transform(inks, profile, "cmyk", "rgb")) is not None:
        return rgb
    peak = peak_of(inks)
    paper = (peak - inks[..., 3:]) / np.float32(peak)
    return np.rint((peak - inks[..., :3]) * paper).astype(inks.dtype)


def from_rgb(rgb: np.ndarray, profile: bytes | None) -> np.ndarray:
    if (inks := _transform(rgb, profile, "rgb", "cmyk")) is not None:
        return inks
    peak = peak_of(rgb)
    # With no profile to say how much black to use, none is the choice that loses nothing.
    return np.dstack([peak - rgb, np.zeros_like(rgb[..., 0])])


def _transform(
    pixels: np.ndarray, profile: bytes | None, source: str, target: str
) -> np.ndarray | None:
    """None where the profile is missing or unusable."""
    import imagecodecs

    if not profile:
        return None
    profiles = {"cmyk": profile, "rgb": imagecodecs.cms_profile("srgb")}
    try:
        return imagecodecs.cms_transform(
            np.ascontiguousarray(pixels),
            profiles[source],
            profiles[target],
            colorspace=source,
            outcolorspace=target,
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
            flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
        )
    except imagecodecs.CmsError:
        return None
