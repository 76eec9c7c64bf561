"""Steady colour over time, for clips, live feeds and frames from any other source."""

from photic.smoothing.video_enhancer import VideoEnhancer

__all__ = ["VideoEnhancer"]
