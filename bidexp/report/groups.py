"""Sorts a sweep's cells into groups that may be compared, and spells their figures."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from bidexp.analysis.intervals import direction, half_width
from bidexp.analysis.results import Cell, Results
from bidexp.config.keys import label
from bidexp.interfaces import Array

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Group:
    """Cells that ran on the same worlds, best first. Only these are ever paired."""

    name: str
    cells: list[Cell]

    @cached_property
    def keys(self) -> list[str]:
        """What varies within the group."""
        return varying(self.cells)

    def label(self, cell: Cell) -> str:
        return label({key: cell.values.get(key) for key in self.keys}) or cell.values["method"]

    def best_by(self, trait: Callable[[Cell], K]) -> dict[K, Cell]:
        """The best cell for each value of a trait, best first."""
        best: dict[K, Cell] = {}
        for cell in self.cells:
            best.setdefault(trait(cell), cell)
        return best

    def titled(self, title: str) -> str:
        return f"{title}: {self.name}" if self.name else title


@dataclass(frozen=True)
class Sweep:
    results: Results

    @cached_property
    def objective(self) -> str:
        return str(self.results.manifest["objectives"][0])

    @cached_property
    def groups(self) -> list[Group]:
        worlds: dict[str, list[Cell]] = {}
        for cell in self.results.finished:
            if self.objective in cell.outcome.totals:
                worlds.setdefault(cell.world, []).append(cell)
        sign = 1 if direction(self.objective) == "minimize" else -1
        # A group is named by the keys that are the same within every group, yet not among them.
        inner = {key for cells in worlds.values() for key in varying(cells)}
        outer = [key for key in varying(self.results.finished) if key not in inner]
        names = [
            label({key: cells[0].values.get(key) for key in outer}) for cells in worlds.values()
        ]
        if len(set(names)) < len(names):
            names = [f"{name} (worlds {number})".strip() for number, name in enumerate(names, 1)]
        return [
            Group(name, sorted(cells, key=lambda cell: sign * cell.outcome.totals[self.objective]))
            for name, cells in zip(names, worlds.values(), strict=True)
        ]

    @cached_property
    def auctions(self) -> list[Group]:
        return [group for group in self.groups if "wins" in group.cells[0].outcome.totals]

    @property
    def searched(self) -> bool:
        return (self.results.folder / "search.json").exists()


def varying(cells: Sequence[Cell]) -> list[str]:
    keys = dict.fromkeys(key for cell in cells for key in cell.values)
    return [key for key in keys if len({cell.values.get(key) for cell in cells}) > 1]


def in_order(values: Iterable[Any]) -> list[Any]:
    """Distinct values: numbers rising, then text."""
    return sorted(set(values) - {None}, key=lambda value: (isinstance(value, str), value))


def number(value: float, like: float | None = None) -> str:
    """About four significant digits of `like`, and never fewer than the whole part."""
    size = abs(value if like is None else like)
    decimals = 0 if size == 0 or size >= 1e4 else min(max(3 - int(np.floor(np.log10(size))), 1), 4)
    return f"{value + 0.0:,.{min(decimals, 1) if size >= 100 else decimals}f}"


def interval(mean: float, half: float, like: float | None = None) -> str:
    if not np.isfinite(half):
        return number(mean, like)
    like = like or max(abs(mean), half)
    return f"{number(mean, like)} ± {number(half, like)}"


def summary(samples: Array, like: float | None = None) -> str:
    """The mean of `samples` [repeat] with its 95% interval."""
    return interval(float(samples.mean()), float(half_width(samples)), like)
