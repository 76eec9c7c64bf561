"""The grade of one unbroken shot, as it moves through time. Colour changes are in 8-bit levels."""

from collections import deque
from typing import NamedTuple

import numpy as np

from photic.grade.grade import Grade

INTERVAL = 0.2
LOOK_BACK, LOOK_AHEAD = 3.0, 1.0
# In a still scene the grade moves a colour by at most this much a second, which cannot be seen.
_CREEP = 10
# When the light itself changes, the grade may move this many times as far as well.
_FOLLOW = 4
# An estimate made when the light differed by this much counts for little.
_SAME_LIGHT = 4
_AGREEMENT = 2


class Estimate(NamedTuple):
    """A frame's own grade, with its `cells_of` and some of its sRGB colours."""

    time: float
    grade: Grade
    cells: np.ndarray
    colours: np.ndarray


class Blend(NamedTuple):
    """A frame's grade: `share` of the way between two, which serve several frames in a row."""

    before: Grade
    after: Grade
    share: float

    @property
    def grade(self) -> Grade:
        if self.before is self.after or not self.share:
            return self.before
        return Grade(self.before.table + self.share * (self.after.table - self.before.table))


class Shot:
    """Starts at its first frame's own grade, and glides towards the consensus of those nearby."""

    def __init__(self, first: Estimate) -> None:
        self._estimates = deque([first])
        self._before = self._after = first.grade
        self._start = self._end = first.time
        self._light = first.cells
        self._origin = first.time

    def wants_estimate(self, time: float) -> bool:
        return self._step_of(time) > self._step_of(self._estimates[-1].time)

    def add(self, estimate: Estimate) -> None:
        self._estimates.append(estimate)

    def blend_at(self, time: float) -> Blend:
        """The grade at `time`, which must not go backwards from call to call."""
        if time >= self._end:
            self._start, self._end = self._end, max(self._end + INTERVAL, time)
            self._before, self._after = self._after, self._next_grade()
        share = (time - self._start) / (self._end - self._start)
        return Blend(self._before, self._after, share)

    def _step_of(self, time: float) -> int:
        return int((time - self._origin) / INTERVAL + 0.01)

    def _next_grade(self) -> Grade:
        estimates, current = self._estimates, self._after
        while len(estimates) > 1 and estimates[0].time <= self._end - LOOK_BACK:
            estimates.popleft()
        if all(estimate.grade is current for estimate in estimates):
            return current  # a fixed grade
        now = min(estimates, key=lambda estimate: abs(estimate.time - self._end))
        nearest = np.rint(now.colours * (current.size - 1)).astype(int)
        nodes = np.ravel_multi_index(tuple(nearest.T), current.table.shape[:3])

        def effect(grade: Grade) -> np.ndarray:
            return grade.table.reshape(-1, 3).take(nodes, axis=0) * 255

        effects = np.stack([effect(estimate.grade) for estimate in estimates])
        weights = self._weights(now, effects)

        wanted = np.abs(np.tensordot(weights, effects, 1) - effect(current)).max()
        allowed = _CREEP * (self._end - self._start) + _FOLLOW * _shift(now.cells, self._light)
        self._light = now.cells
        share = float(allowed / max(wanted, allowed))
        table = current.table * (1 - share)
        for weight, estimate in zip(weights, estimates, strict=True):
            table += estimate.grade.table * float(weight * share)
        return Grade(table)

    def _weights(self, now: Estimate, effects: np.ndarray) -> np.ndarray:
        """An estimate counts if it is near in time, in like light, and agrees with the rest."""
        offsets = np.array([estimate.time - now.time for estimate in self._estimates])
        reach = np.where(offsets < 0, LOOK_BACK, LOOK_AHEAD + 2 * INTERVAL)
        nearness = np.maximum(1 - (offsets / reach) ** 2, 0)
        shifts = _shift(np.stack([estimate.cells for estimate in self._estimates]), now.cells)
        weights = nearness * np.exp(-((shifts / _SAME_LIGHT) ** 2))

        few = effects[:, ::7].reshape(len(effects), -1)
        distances = np.abs(few[:, None] - few).mean(axis=2)
        from_typical = distances[np.argmin(distances @ weights)]
        spread = np.quantile(from_typical, 0.5, weights=weights, method="inverted_cdf")
        weights /= 1 + (from_typical / (2 * spread + _AGREEMENT)) ** 4
        return weights / weights.sum()


def _shift(cells: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How far the light has changed: what most of the picture did, whatever moved within it."""
    return np.abs(np.median(cells - reference, axis=-2)).max(axis=-1)
