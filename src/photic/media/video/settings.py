"""How video is encoded. Light to import, so that commands can build it before they start."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VideoSettings:
    """The user's choices. What is left as None follows the source and Photic's defaults."""

    codec: str | None = None
    crf: float | None = None
    preset: str | None = None
