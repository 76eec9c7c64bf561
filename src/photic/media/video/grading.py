"""Grading the decoded frames of one track, in order and in place."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np
from av import VideoFrame

from photic.enhancer import Grader
from photic.grade import yuv_kernel
from photic.grade.yuv import yuv_table
from photic.media.video import frames
from photic.smoothing.shot import Blend
from photic.smoothing.smoother import Moment, Smoother


class TrackGrader:
    """Smooths `grader`'s grades over time. One that has no grade is given each frame as RGB."""

    def __init__(self, grader: Grader, *, look_ahead: bool) -> None:
        self._grader = grader
        self._smoother: Smoother[VideoFrame] = Smoother(grader, look_ahead=look_ahead)
        self._table = lru_cache(maxsize=2)(yuv_table)

    def push(self, frame: VideoFrame) -> Iterator[VideoFrame]:
        """Take a frame that has a timestamp, and yield those that are now graded."""
        frame = frames.gradable(frame)
        space = frames.space_of(frame)
        if self._grader.has_grade:
            sample = partial(frames.sample_of, frame)
            moment = Moment(frame.time, sample, space, frames.byte_count(frame))
            yield from (self._apply(*ready) for ready in self._smoother.push(frame, moment))
        else:
            frame.make_writable()
            frames.change_as_rgb(frame, partial(self._grader, space=space))
            yield frame

    def flush(self) -> Iterator[VideoFrame]:
        return (self._apply(*ready) for ready in self._smoother.flush())

    def _apply(self, frame: VideoFrame, blend: Blend) -> VideoFrame:
        frame.make_writable()  # copies a picture that the decoder still predicts others from
        planes = frames.planes_of(frame)
        if planes is None:
            frames.change_as_rgb(frame, partial(blend.grade.apply, space=frames.space_of(frame)))
            return frame
        before = self._table(blend.before, planes.coding)
        after = self._table(blend.after, planes.coding)
        planes.grade(yuv_kernel.blend(before, after, float(blend.share)))
        return frame


def warm_up(grader: Grader) -> None:
    """Compile or load what ordinary 8-bit frames need, so that a feed's first need not wait."""
    frame = VideoFrame.from_ndarray(np.full((96, 64), 100, np.uint8), "yuv420p")
    frame.pts, frame.time_base = 0, Fraction(1)
    list(TrackGrader(grader, look_ahead=False).push(frame))
