"""Adds up per-auction scores into the points of a curve."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bidexp.interfaces import Array, Score
from bidexp.metrics import STANDARD, Aggregation, Metric


@dataclass(frozen=True)
class Point:
    """One learner's figures at a recorded step."""

    step: int
    figures: dict[str, Array]  # each [repeat]; an average over no auctions is NaN
    metrics: dict[str, Metric]


class Tally:
    def __init__(self, declared: Iterable[Metric]) -> None:
        self._metrics = STANDARD | {metric.name: metric for metric in declared}
        self._sums: dict[str, Array] = {}
        self._auctions: Counter[str] = Counter()

    def add(self, score: Score) -> None:
        for name, figure in score.totals.items():
            self._add(name, figure, "sum")
        for name, figure in score.means.items():
            self._add(name, figure, "window")

    def read(self, step: int) -> Point:
        """Also starts the next window. Final figures come first."""
        names = sorted(self._sums, key=lambda name: not self._metrics[name].final)
        figures = {}
        for name in names:
            aggregation = self._metrics[name].aggregation
            figures[name] = self._sums[name]
            if aggregation in ("mean", "window"):
                figures[name] = figures[name] / (self._auctions[name] or np.nan)
            if aggregation == "window":
                self._sums[name] = np.zeros_like(self._sums[name])
                self._auctions[name] = 0
        return Point(step, figures, {name: self._metrics[name] for name in names})

    def _add(self, name: str, figure: Array, undeclared: Aggregation) -> None:
        if name not in self._metrics:
            self._metrics[name] = Metric(name, aggregation=undeclared)
        if self._metrics[name].aggregation == "last" and figure.shape[1]:
            self._sums[name] = figure[:, -1].copy()
        else:
            self._sums[name] = self._sums.get(name, 0) + figure.sum(axis=1)
        self._auctions[name] += figure.shape[1]


def even_marks(steps: int, points: int) -> list[int]:
    """Up to `points` evenly spaced steps, the last of which is the end."""
    return sorted({-(-steps * point // points) for point in range(1, points + 1)})
