"""The frames of a PNG or WebP animation, each composed whole."""

from typing import TYPE_CHECKING

import numpy as np

from photic.media.photos.photo import Frame, Role, check_size

if TYPE_CHECKING:
    from PIL.Image import Image


def frames_of(image: "Image", mode: str) -> list[Frame]:
    count = getattr(image, "n_frames", 1)
    check_size(image.width * image.height * count)
    frames = []
    for number in range(count):
        image.seek(number)
        pixels = np.array(image.convert(mode))
        duration = image.info.get("duration") if count > 1 else None
        frames.append(Frame(pixels, role=Role.VIEW if number else Role.PAGE, milliseconds=duration))
    return frames
