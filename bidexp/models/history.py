"""The memory of Algorithm 1: a growing table of rows for each repeat."""

from itertools import accumulate, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from bidexp.compiled import compiled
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
        parts = [np.atleast_3d(column) for column in columns]
        new = np.concatenate(parts, axis=-1, dtype=np.float32)
        keep = np.ones(new.shape[:2], bool) if keep is None else keep
        if new.shape[2] != self.rows.shape[2] or keep.shape != new.shape[:2]:
            raise ValueError("the rows do not have the history's columns")
        _append(self.rows, self.sizes, np.ascontiguousarray(new), np.ascontiguousarray(keep))

    def of(self, repeat: int) -> Columns:
        """Views of one repeat's columns, each [row, width]."""
        return self._split(self.rows[repeat, : self.sizes[repeat]])

    def filled(self) -> Columns:
        """Views of the columns, each [repeat, row, width]. A repeat's spare rows are zeros."""
        return self._split(self.rows[:, : self.sizes.max()])

    def take(self, index: Array) -> Array:
        """A batch: each repeat's own rows, from their numbers [repeat, row].

        It is [repeat, column, row], since the networks work on many rows at once.
        """
        return _take(self.rows, index)

    def columns(self, batch: Any) -> Columns:
        """Views of a batch's columns, each [repeat, width, row]."""
        record: Any = type(self.widths)
        columns: Columns = record(*(batch[:, span] for span in self._spans))
        return columns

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


@compiled
def _append(rows: Array, sizes: Array, new: Array, keep: Array) -> None:
    for r, auction in np.ndindex(keep.shape):
        if keep[r, auction]:
            if sizes[r] == rows.shape[1]:
                raise IndexError("the history is full")
            for column in range(new.shape[2]):
                rows[r, sizes[r], column] = new[r, auction, column]
            sizes[r] += 1


@compiled
def _take(rows: Array, index: Array) -> Array:
    batch = np.empty((len(index), rows.shape[2], index.shape[1]), np.float32)
    for r in range(len(index)):
        table, numbers = rows[r], index[r]
        # A column at a time, so that the processor fetches many rows from memory at once.
        for column in range(rows.shape[2]):
            values = batch[r, column]
            for place in range(len(numbers)):
                values[place] = table[np.uint64(numbers[place]), column]
    return batch
