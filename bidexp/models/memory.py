"""Finds how fast old evidence should fade, from the data alone.

While nothing changes, what a posterior learned lately says nothing of what it will learn next. If
new rows keep pulling it the way that it has been moving, it lags, and its memory is too long. If
they keep pulling it back, it is chasing noise. Two cumulative sums (Page, 1954) watch for each.
"""

import numpy as np

from bidexp.interfaces import Array

#: In standard deviations: the pull that a cumulative sum ignores, and the sum that is an alarm.
_ALLOWANCE, _ALARM = 0.5, 6.0
#: The factors by which the first alarm and later ones change the memory, and its fewest rows.
_FIRST_STEP, _STEP, _SHORTEST = 3.0, 1.6, 300
#: Recent movement is that over this share of the memory.
_RECENT = 0.3


class Memory:
    def __init__(self, weights: Array) -> None:
        self.rows = np.inf  # over which a row's weight falls by a factor of e
        self._trail = weights.copy()
        self._sums = np.zeros(2)  # lagging, chasing

    def observe(
        self, weights: Array, gradient: Array, curvature: Array, new: int, seen: int
    ) -> bool:
        """Takes the log-likelihood of `new` rows that `weights` have not seen. True on a change."""
        span = min(self.rows, seen)
        heading = weights - self._trail
        self._trail += heading * min(new / (_RECENT * span + 1), 1)
        if seen < _SHORTEST:
            return False
        pull = gradient @ heading / np.sqrt(heading @ curvature @ heading + 1e-12)
        self._sums = np.maximum(self._sums + np.clip([pull, -pull], -3, 3) - _ALLOWANCE, 0)
        lagging, chasing = self._sums > _ALARM
        if not (lagging or chasing):
            return False
        self._sums[:] = 0
        before = self.rows
        if chasing:
            self.rows *= _STEP
        else:
            self.rows = max(span / (_FIRST_STEP if np.isinf(before) else _STEP), _SHORTEST)
        if self.rows > 2 * seen:
            self.rows = np.inf
        return bool(self.rows != before)
