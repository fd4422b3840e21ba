"""Keeps a history of won auctions up to date as their conversions arrive."""

import numpy as np

from bidexp.interfaces import Array, Brief, Feedback


class Arrivals:
    """Its rows are those of a history that keeps every won auction."""

    def __init__(self, brief: Brief) -> None:
        self._delay = brief.delay
        self._steps = np.zeros((brief.repeats, brief.steps), np.int64)
        self._sizes = np.zeros(brief.repeats, np.int64)
        self._clock = 0

    def observe(self, feedback: Feedback) -> list[Array]:
        """For each repeat, the earlier rows that have now converted."""
        assert feedback.late is not None
        self._clock = feedback.auctions.stop
        converted = []
        for repeat, won in enumerate(feedback.won):
            size = self._sizes[repeat]
            steps = self._steps[repeat]
            late = feedback.late.step[feedback.late.repeat == repeat]
            # An auction of the opening is in no history.
            late = late[late >= steps[0]] if size else late[:0]
            converted.append(np.searchsorted(steps[:size], late))
            self._sizes[repeat] += won.sum()
            steps[size : self._sizes[repeat]] = feedback.auctions.step[won]
        return converted

    def exposure(self, repeat: int) -> Array:
        """[row] the chance that a conversion would have arrived by now."""
        waited = self._clock - self._steps[repeat, : self._sizes[repeat]]
        return np.asarray(-np.expm1(-waited / self._delay), np.float32)
