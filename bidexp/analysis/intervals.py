"""Means with 95% intervals, from samples that are paired across cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from bidexp.interfaces import Array


@dataclass(frozen=True)
class Interval:
    """A mean with its interval. The ends are NaN where no valid one can be given."""

    mean: float
    low: float = np.nan
    high: float = np.nan

    @property
    def known(self) -> bool:
        return bool(np.isfinite(self.low) and np.isfinite(self.high))

    def within(self, low: float | None, high: float | None) -> "Interval":
        """Cut to the values that are possible."""
        ends = np.array([self.low, self.high])
        bottom, top = clip(np.array(self.mean), ends, low, high)
        return Interval(self.mean, float(bottom), float(top))


@dataclass(frozen=True)
class Sample:
    """A mean, and the draws that measure each independent source of its error.

    Each source is [draw, ...], and its error is that of a mean of its draws. Equal positions in
    two samples are the same world or block, so their difference is a paired one.
    """

    mean: Array
    sources: Sequence[Array] = ()

    @classmethod
    def of(cls, draws: Array) -> "Sample":
        """From independent draws, [draw, ...]. One alone says nothing of the error."""
        return cls(draws.mean(axis=0), [draws] if len(draws) > 1 else [])

    def __sub__(self, other: "Sample") -> "Sample":
        if not (self.sources and other.sources):
            return Sample(self.mean - other.mean)
        shared = self.sources[0] - other.sources[0]
        return Sample(self.mean - other.mean, [shared, *self.sources[1:], *other.sources[1:]])

    def error(self) -> tuple[Array, Array]:
        """The standard error and Satterthwaite's degrees of freedom; NaN without any source."""
        if not self.sources:
            unknown = np.full(np.shape(self.mean), np.nan)
            return unknown, unknown
        variances = [source.var(axis=0, ddof=1) / len(source) for source in self.sources]
        variance = np.sum(variances, axis=0)
        shares = [one / np.maximum(variance, 1e-300) for one in variances]
        freedoms = [len(source) - 1 for source in self.sources]
        inverse = sum(share**2 / n for share, n in zip(shares, freedoms, strict=True))
        return np.sqrt(variance), 1 / np.maximum(inverse, 1e-9)

    def half_width(self, tail: float = 0.025) -> Array:
        """Of Student's t interval, with this chance of missing on each side."""
        error, freedom = self.error()
        return np.asarray(stdtrit(freedom, 1 - tail) * error)

    def interval(self, tail: float = 0.025) -> Interval:
        half = float(self.half_width(tail))
        return Interval(float(self.mean), float(self.mean) - half, float(self.mean) + half)


def clip(mean: Array, ends: Array, low: Array | float | None, high: Array | float | None) -> Array:
    """A bound may hold only in expectation, so it never cuts past the observed mean."""
    bottom = np.fmin(-np.inf if low is None else low, mean)
    top = np.fmax(np.inf if high is None else high, mean)
    return np.clip(ends, bottom, top)
