"""Turns a log's columns into contexts, without looking ahead."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from bidexp.interfaces import Array

#: A median is taken over at most this many evenly spaced rows.
_QUANTILE_ROWS = 100_000
#: A normal's standard deviation, in median deviations.
_NORMAL_SPREAD = 1.4826


@dataclass(frozen=True)
class Contexts:
    numbers: Array  # [row, feature] scaled
    codes: Array  # [row, category] levels, numbered as they first appear
    sizes: Array  # [category] how many levels each has
    most_places: int  # of one category in the one-hot part

    @property
    def dim(self) -> int:
        return int(self._places.sum() + self.numbers.shape[1] + 1)

    @property
    def levels(self) -> tuple[int, ...]:
        """The sizes of the categories that the one-hot part cannot keep apart."""
        return tuple(self.sizes[self.sizes > self.most_places].tolist())

    def dense(self, rows: slice | Array) -> Array:
        """[..., context]: the one-hot part, the numbers, and a constant 1.

        The levels for which a category has no place left share its last.
        """
        places = self._places
        ones = places.cumsum() - places + np.minimum(self.codes[rows], places - 1)
        context = np.zeros((*ones.shape[:-1], self.dim))
        np.put_along_axis(context, ones, 1.0, axis=-1)
        context[..., places.sum() : -1] = self.numbers[rows]
        context[..., -1] = 1.0
        return context

    def categories(self, rows: slice | Array) -> Array | None:
        """[..., column] of the categories in `levels`."""
        return self.codes[rows][..., self.sizes > self.most_places] if self.levels else None

    @property
    def _places(self) -> Array:
        return np.asarray(np.minimum(self.sizes, self.most_places))


def make_contexts(
    rows: int,
    features: Sequence[Array],
    categories: Sequence[pd.Series],
    rate: Array | None,
    floor: Array | None,
    most_places: int,
) -> Contexts:
    columns = [_robustly_scaled(feature) for feature in features]
    if rate is not None:
        columns.append(_standardised(logit(rate.clip(1e-7, 1 - 1e-7))))
    if floor is not None:
        columns.append(_standardised(np.log1p(floor)))
    numbers = np.empty((rows, len(columns)), np.float32)
    for index, column in enumerate(columns):
        numbers[:, index] = column
    codes = np.empty((rows, len(categories)), np.int32)
    for index, category in enumerate(categories):
        codes[:, index], _ = category.factorize()
    return Contexts(numbers, codes, codes.max(axis=0) + 1, most_places)


def _standardised(feature: Array) -> Array:
    """By the mean and spread of the rows so far, so that no row knows of later ones.

    It serves the columns whose logarithm has tamed them already.
    """
    centred = feature - feature[0]
    rows = np.arange(1, len(feature) + 1)
    mean = centred.cumsum() / rows
    variance = np.square(centred).cumsum() / rows - mean**2
    spread = np.sqrt(np.maximum(variance, 1e-300))
    return np.asarray(((centred - mean) / spread).clip(-5, 5))


def _robustly_scaled(feature: Array) -> Array:
    """By the median and median deviation of the rows so far, which a wild cell cannot move."""
    scaled = np.zeros(len(feature))
    start = 0
    while start < len(feature):
        stop = start + 1 + start // 4
        seen = feature[: start + 1 : 1 + start // _QUANTILE_ROWS]
        centre = np.median(seen)
        deviations = abs(seen - centre)
        # Without the zeros, a flag that is mostly off still has a scale.
        deviations = deviations[deviations > 0]
        spread = _NORMAL_SPREAD * np.median(deviations) if len(deviations) else 1.0
        scaled[start:stop] = (feature[start:stop] - centre) / spread
        start = stop
    return scaled.clip(-5, 5)
