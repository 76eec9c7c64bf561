"""Frames in, and the same frames out with a steady grade for each."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from photic.enhancer import Grader
from photic.grade.spaces import ColourSpace
from photic.grade.thumbnail import thumbnail
from photic.smoothing.cuts import GLANCE_SIZE, CutDetector, cells_of
from photic.smoothing.shot import LOOK_AHEAD, LOOK_BACK, Blend, Estimate, Shot

Frame = TypeVar("Frame")

# The default model's thumbnail, so that it sees the pixels that it would in a still.
SAMPLE_SIZE = 96
# Looking ahead holds frames in memory, so the largest pictures look less far.
_HELD_BYTES = 768 << 20


class Moment(NamedTuple):
    """A frame as the smoother sees it. `sample(n)` picks n x n x 3 floats, coded in `space`."""

    time: float
    sample: Callable[[int], np.ndarray]
    space: ColourSpace | None
    byte_count: int


class Smoother(Generic[Frame]):
    """Without `look_ahead`, each frame comes straight back; with it, about a second later."""

    def __init__(self, grader: Grader, *, look_ahead: bool) -> None:
        self._grader = grader
        self._delay = LOOK_AHEAD if look_ahead else 0
        self._cuts = CutDetector()
        self._shot: Shot | None = None
        self._time = 0.0
        self._held: deque[tuple[Frame, float, Shot]] = deque()

    def push(self, frame: Frame, moment: Moment) -> Iterator[tuple[Frame, Blend]]:
        """Take a frame, and yield those whose grade is now settled."""
        time = moment.time
        shot = self._observe(moment)
        self._held.append((frame, time, shot))
        while self._held and (
            self._held[0][2] is not shot
            or self._held[0][1] <= time - self._delay
            or len(self._held) * moment.byte_count > _HELD_BYTES
        ):
            yield self._release()

    def flush(self) -> Iterator[tuple[Frame, Blend]]:
        while self._held:
            yield self._release()

    def _release(self) -> tuple[Frame, Blend]:
        frame, time, shot = self._held.popleft()
        return frame, shot.blend_at(time)

    def _observe(self, moment: Moment) -> Shot:
        glance = moment.sample(GLANCE_SIZE)
        cells = cells_of(glance)
        broken = self._cuts.starts_shot(cells) or not 0 <= moment.time - self._time < LOOK_BACK
        self._time = moment.time

        def estimate() -> Estimate:
            grade = self._grader.estimate(moment.sample(SAMPLE_SIZE), space=moment.space)
            colours = thumbnail(glance, GLANCE_SIZE, moment.space).reshape(-1, 3)
            return Estimate(moment.time, grade, cells, colours)

        if broken or self._shot is None:
            self._shot = Shot(estimate())
        elif self._shot.wants_estimate(moment.time):
            self._shot.add(estimate())
        return self._shot
