"""The memory of Algorithm 1: a growing table of rows for each repeat."""

import numpy as np

from bidexp.interfaces import Array


class History:
    def __init__(self, repeats: int, capacity: int, width: int) -> None:
        # Untouched pages of zeros cost no memory, so the whole run is reserved at once.
        self.rows = np.zeros((repeats, capacity, width), np.float32)
        self.sizes = np.zeros(repeats, np.int64)

    def append(self, *columns: Array, keep: Array | None = None) -> None:
        """Add rows made of `columns`, each [repeat, auction] or [repeat, auction, width]."""
        rows = np.concatenate([np.atleast_3d(column) for column in columns], axis=-1)
        if keep is None:
            keep = np.ones(rows.shape[:2], bool)
        repeat, auction = keep.nonzero()
        position = self.sizes[:, None] + keep.cumsum(axis=1) - 1
        self.rows[repeat, position[repeat, auction]] = rows[repeat, auction]
        self.sizes += keep.sum(axis=1)

    def of(self, repeat: int) -> Array:
        """A view of one repeat's rows, [row, column]."""
        return np.asarray(self.rows[repeat, : self.sizes[repeat]])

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
