"""The layout of a job's curves: a row per repeat, learner and recorded step, in that order."""

from typing import Any

import numpy as np

from bidexp.interfaces import Array
from bidexp.metrics import Metric


def by_repeat(curves: Any, metric: Metric) -> Array:
    """[repeat, recorded step] from any table of columns, over the learners that have the figure."""
    repeats = len(np.unique(curves["repeat"]))
    steps = len(np.unique(curves["step"]))
    figures = np.asarray(curves[metric.name], float).reshape(repeats, -1, steps)
    if figures.shape[1] == 1:
        return figures[:, 0]
    present = np.ma.masked_invalid(figures)
    averaged = metric.aggregation in ("mean", "window")
    joined = present.mean(axis=1) if averaged else present.sum(axis=1)
    return np.asarray(joined.filled(np.nan))
