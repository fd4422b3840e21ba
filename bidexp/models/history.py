"""The memory of Algorithm 1: a growing table of rows for each repeat."""

from itertools import accumulate, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from bidexp.interfaces import Array

#: A named tuple with a field for each column.
Columns = TypeVar("Columns", bound=tuple[Any, ...])


class Labelled(NamedTuple):
    """The columns of a classifier's data."""

    inputs: Any
    label: Any


class History(Generic[Columns]):
    def __init__(self, repeats: int, capacity: int, widths: Columns) -> None:
        self.widths = widths
        self._spans = [slice(*span) for span in pairwise(accumulate(widths, initial=0))]
        # Untouched pages of zeros cost no memory, so the whole run is reserved at once.
        self.rows = np.zeros((repeats, capacity, sum(widths)), np.float32)
        self.sizes = np.zeros(repeats, np.int64)

    def append(self, columns: Columns, keep: Array | None = None) -> None:
        """Each column is [repeat, auction] or [repeat, auction, width]."""
        rows = np.concatenate([np.atleast_3d(column) for column in columns], axis=-1)
        if keep is None:
            keep = np.ones(rows.shape[:2], bool)
        repeat, auction = keep.nonzero()
        position = self.sizes[:, None] + keep.cumsum(axis=1) - 1
        self.rows[repeat, position[repeat, auction]] = rows[repeat, auction]
        self.sizes += keep.sum(axis=1)

    def of(self, repeat: int) -> Columns:
        """Views of one repeat's columns, each [row, width]."""
        return self._split(self.rows[repeat, : self.sizes[repeat]])

    def filled(self) -> Columns:
        """Views of the columns, each [repeat, row, width]. A repeat's spare rows are zeros."""
        return self._split(self.rows[:, : self.sizes.max()])

    def take(self, index: Array) -> Array:
        """Each repeat's own rows: [..., repeat, row] to [..., repeat, column, row].

        Rows go last because the networks' matrix products are twice as fast that way.
        """
        repeats, capacity, width = self.rows.shape
        flat = index + capacity * np.arange(repeats)[:, None]
        return np.ascontiguousarray(self.rows.reshape(-1, width).take(flat, axis=0).mT)

    def clear(self) -> None:
        self.rows[:, : self.sizes.max()] = 0
        self.sizes[:] = 0

    def _split(self, rows: Array) -> Columns:
        record: Any = type(self.widths)
        columns: Columns = record(*(rows[..., span] for span in self._spans))
        return columns


def with_one(*parts: Array) -> Array:
    """A network's inputs, [repeat, auction, input], ending in the 1 that carries its bias."""
    return np.dstack([*parts, np.ones(parts[0].shape[:2])])
