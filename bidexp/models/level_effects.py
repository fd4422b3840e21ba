"""An effect on the logit for each level of a category, however many levels there are.

The effects are independent Gaussians, so a row costs the same for ten levels as for a million.
Each column's variance is set by the evidence.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from bidexp.interfaces import Array

#: The most that one Newton step moves an effect.
_LONGEST_STEP = 1.5


class LevelEffects:
    def __init__(self, levels: Sequence[int], std: float) -> None:
        """`std` is the first guess of the columns' joint effect."""
        self.columns = len(levels)
        self._guess = std**2 / max(self.columns, 1)
        self.variances = np.full(self.columns, self._guess)
        self.means = [np.zeros(size) for size in levels]
        self._curvatures = [np.zeros(size) for size in levels]

    def mean(self, codes: Array) -> Array:
        """[row] from levels [row, column]."""
        return np.asarray(sum(one[level] for one, level in zip(self.means, codes.T, strict=True)))

    def variance(self, codes: Array) -> Array:
        """[row] of the posterior."""
        columns = zip(self._curvatures, self.variances, codes.T, strict=True)
        return np.asarray(sum(1 / (one[level] + 1 / prior) for one, prior, level in columns))

    def drawn(self, rng: np.random.Generator, codes: Array) -> Array:
        """[row] one draw of the posterior, less its mean."""
        total = np.zeros(len(codes))
        for curvature, prior, level in zip(self._curvatures, self.variances, codes.T, strict=True):
            total += (rng.standard_normal(len(curvature)) / np.sqrt(curvature + 1 / prior))[level]
        return total

    def update(self, codes: Array, labels: Array, logits: Array) -> None:
        """One Newton step on new rows. `logits` [row] include the present effects."""
        for column, level in enumerate(codes.T):
            gradient, curvature = self._sums(column, level, labels, logits)
            self._curvatures[column] += curvature
            logits = logits + self._step(column, gradient)[level]

    def refit(self, codes: Array, labels: Array, logits: Array) -> None:
        """A few rounds of backfitting on all rows. The shared level is left to the intercept."""
        for _ in range(4):
            for column, level in enumerate(codes.T):
                gradient, curvature = self._sums(column, level, labels, logits)
                self._curvatures[column] = curvature
                self._tune(column, gradient)
                pull = self.means[column] / self.variances[column]
                logits = logits + self._step(column, gradient - pull)[level]

    def centre(self) -> float:
        """Removes what the levels have in common, and returns it."""
        total = 0.0
        for means, curvature, prior in zip(
            self.means, self._curvatures, self.variances, strict=True
        ):
            determined = curvature / (curvature + 1 / prior)
            shared = means.sum() / max(determined.sum(), 1)
            means -= shared * determined
            total += shared * np.average(determined, weights=curvature + 1e-300)
        return total

    def _sums(self, column: int, level: Array, labels: Array, logits: Array) -> tuple[Array, Array]:
        """The log-likelihood's gradient and curvature, each [level]."""
        chances = expit(logits)
        size = len(self.means[column])
        gradient = np.bincount(level, labels - chances, size)
        return gradient, np.bincount(level, chances * (1 - chances), size)

    def _step(self, column: int, gradient: Array) -> Array:
        precision = self._curvatures[column] + 1 / self.variances[column]
        step: Array = (gradient / precision).clip(-_LONGEST_STEP, _LONGEST_STEP)
        self.means[column] += step
        return step

    def _tune(self, column: int, gradient: Array) -> None:
        """MacKay's update. The first guess counts as one well-determined effect."""
        curvature = self._curvatures[column]
        pull = gradient + curvature * self.means[column]
        for _ in range(2):
            precision = curvature + 1 / self.variances[column]
            squares = np.square(pull / precision).sum()
            tuned = (squares + self._guess) / ((curvature / precision).sum() + 1)
            self.variances[column] = min(tuned, 25 * self._guess)
