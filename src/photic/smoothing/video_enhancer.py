"""Enhancing frames from the caller's own source."""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import partial
from os import PathLike

from photic.enhancer import Enhancer, Grader
from photic.errors import InputError
from photic.grade.pixels import AnyImage, as_pixels
from photic.grade.spaces import ColourSpace
from photic.grade.thumbnail import thumbnail
from photic.models.catalogue import DEFAULT_MODEL
from photic.smoothing.smoother import Moment, Smoother


class VideoEnhancer:
    """Enhances the frames of one video, in order, with colour that stays steady.

    Parameters
    ----------
    model : str, path or Enhancer
        As for `Enhancer`, or one that is already loaded, which brings its own strength.
        A model with no grade to smooth (``mien``) enhances each frame alone.
    strength : float
        From 0, which changes nothing, to 1.
    fps : float
        Gives their times to frames that come without one.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Grader = DEFAULT_MODEL,
        strength: float = 1.0,
        *,
        fps: float = 30.0,
    ) -> None:
        if not 0 < fps < math.inf:
            raise InputError(f"fps must be above 0, not {fps}")
        self._grader = Enhancer(model, strength) if isinstance(model, str | PathLike) else model
        self.fps = fps
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, as at a cut."""
        self._smoother: Smoother[None] = Smoother(self._grader, look_ahead=False)
        self._next_time = 0.0

    def __call__(
        self, frame: AnyImage, time: float | None = None, *, space: ColourSpace | None = None
    ) -> AnyImage:
        """Enhance the next frame at once, from it and those before it.

        `frame` is any image that `photic.enhance` takes, and `time` is in seconds.
        """
        if not self._grader.has_grade:
            return self._grader(frame, space=space)
        moment = _moment(frame, self._next_time if time is None else time, space)
        self._next_time = moment.time + 1 / self.fps
        [(_, blend)] = self._smoother.push(None, moment)
        return blend.grade.apply(frame, space=space)

    def clip(
        self,
        frames: Iterable[AnyImage],
        times: Iterable[float] | None = None,
        *,
        space: ColourSpace | None = None,
    ) -> Iterator[AnyImage]:
        """Enhance a whole clip as `photic enhance` does, reading a second ahead of its results."""
        if not self._grader.has_grade:
            yield from (self._grader(frame, space=space) for frame in frames)
            return
        clock = (n / self.fps for n in itertools.count()) if times is None else iter(times)
        smoother: Smoother[AnyImage] = Smoother(self._grader, look_ahead=True)
        for frame in frames:
            if (time := next(clock, None)) is None:
                raise InputError("there are fewer times than frames")
            moment = _moment(frame, time, space)
            # A copy, since capture libraries fill one buffer again and again.
            for held, blend in smoother.push(frame.copy(), moment):
                yield blend.grade.apply(held, space=space)
        for held, blend in smoother.flush():
            yield blend.grade.apply(held, space=space)


def _moment(frame: AnyImage, time: float, space: ColourSpace | None) -> Moment:
    if not math.isfinite(time):
        raise InputError(f"a frame's time must be a number of seconds, not {time}")
    pixels, space = as_pixels(frame, space)
    return Moment(float(time), partial(thumbnail, pixels), space, pixels.nbytes)
