"""Means and intervals over repeats."""

import numpy as np
from scipy.special import stdtrit

from bidexp.interfaces import Array


def direction(total: str) -> str:
    """Whether less or more of a total is better, in Optuna's words."""
    return "minimize" if total.endswith(("regret", "spend")) else "maximize"


def over_learners(samples: Array, average: bool) -> Array:
    """Add up or average [repeat, learner, step] over the learners that have the figure."""
    present = np.ma.masked_invalid(samples.astype(float))
    return np.asarray((present.mean(axis=1) if average else present.sum(axis=1)).filled(np.nan))


def half_width(samples: Array, comparisons: int = 1) -> Array:
    """Half a 95% t interval for the mean of `samples` [repeat, ...]; NaN for one repeat.

    With several `comparisons`, all their intervals hold together (Bonferroni).
    """
    repeats = len(samples)
    if repeats < 2:
        return np.full(samples.shape[1:], np.nan)
    quantile = stdtrit(repeats - 1, 1 - 0.025 / max(comparisons, 1))
    return np.asarray(quantile * samples.std(axis=0, ddof=1) / np.sqrt(repeats))


def against(samples: Array, reference: int) -> tuple[Array, Array]:
    """Each cell's paired difference from one cell, and its simultaneous half-width, [cell].

    `samples` is [repeat, cell], and a repeat must be the same world in every cell.
    """
    differences = samples - samples[:, [reference]]
    return differences.mean(axis=0), half_width(differences, samples.shape[1] - 1)
