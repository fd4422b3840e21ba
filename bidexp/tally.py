"""Adds up per-auction scores into the points of a curve."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bidexp.interfaces import Array, Score


@dataclass(frozen=True)
class Point:
    """One learner's figures at a recorded step, each [repeat]."""

    step: int
    totals: dict[str, Array]  # since the start
    means: dict[str, Array]  # since the previous point; NaN if it had no auction in between


class Tally:
    def __init__(self) -> None:
        self._totals: dict[str, Array] = {}
        self._window: dict[str, Array] = {}
        self._seen: Counter[str] = Counter()

    def add(self, score: Score) -> None:
        for sums, figures in ((self._totals, score.totals), (self._window, score.means)):
            for name, figure in figures.items():
                sums[name] = sums.get(name, 0) + figure.sum(axis=1)
        for name, figure in score.means.items():
            self._seen[name] += figure.shape[1]

    def read(self, step: int) -> Point:
        means = {name: sums / (self._seen[name] or np.nan) for name, sums in self._window.items()}
        self._window, self._seen = {}, Counter()
        return Point(step, dict(self._totals), means)
