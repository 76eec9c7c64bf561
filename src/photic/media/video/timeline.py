"""Timestamps as they are found, made fit to write."""

from fractions import Fraction

# A clock that goes back by more than this has started again, as in recordings joined end to end.
_RESTART_SECONDS = 1


class Timeline:
    """Makes one track's timestamps rise, as containers need. `moved` counts those that did not."""

    def __init__(self, time_base: Fraction, least_step: int = 1) -> None:
        self._time_base, self._least_step = time_base, least_step
        self._offset = 0
        self.latest: int | None = None
        self.moved = 0

    def is_past(self, ticks: int) -> bool:
        return self.latest is not None and ticks + self._offset < self.latest + self._least_step

    def place(self, ticks: int | None, usual_step: int) -> int:
        latest = self.latest
        if ticks is None:
            placed = 0 if latest is None else latest + usual_step
        elif latest is None or not self.is_past(ticks):
            placed = ticks + self._offset
        elif (latest - ticks - self._offset) * self._time_base > _RESTART_SECONDS:
            placed = latest + usual_step
            self._offset = placed - ticks
            self.moved += 1
        else:
            placed = latest + self._least_step
            self.moved += 1
        self.latest = placed
        return placed
