"""Enhancing one photo, from file to file."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from photic.media.photos import Photo, Role, read_photo, write_photo
from photic.media.photos.budget import within_budget

if TYPE_CHECKING:
    from photic.enhancer import Grader
    from photic.grade.grade import Grade


@within_budget()
def enhance_photo(
    source: Path, destination: Path, grader: "Grader", *, format: str, quality: int | None = None
) -> list[str]:
    """Write `source`, enhanced, straight to `destination` in `format` (a key of SUFFIXES).

    Returns notes for the user on anything that could not be carried over.
    """
    photo = read_photo(source)
    if grader.strength != 0:
        _enhance_frames(photo, grader)
    elif format == photo.format:
        shutil.copyfile(source, destination)  # encoding again would change a lossy file's pixels
        return []
    return write_photo(photo, destination, format, quality)


@within_budget()
def estimate_photo(source: Path, enhancer: "Grader") -> "Grade":
    """The grade of a photo's main picture."""
    photo = read_photo(source)
    return enhancer.estimate(photo.frames[0].visible, space=photo.space)


def _enhance_frames(photo: Photo, grader: "Grader") -> None:
    """A page's grade also serves its other views, so that stereo matches and nothing flickers."""
    grade = None
    for frame in photo.frames:
        if frame.role is Role.MASK:
            continue
        space = frame.space
        if not grader.has_grade:
            frame.pixels = grader(frame.pixels, space=space)
            continue
        if grade is None or frame.role is Role.PAGE:
            grade = grader.estimate(frame.visible, space=space)
        frame.pixels = grade.apply(frame.pixels, space=space, out=frame.pixels)
